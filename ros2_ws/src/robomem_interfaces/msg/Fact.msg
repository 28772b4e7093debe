# A belief, its support, and whether that support still stands.
string fact_id
string predicate
string subject_entity_id
string object_entity_id  # empty for a predicate of one entity
string value  # true, false or unresolved
string status  # active, superseded or invalidated
float64 confidence  # in [0, 1]
string[] evidence_ids  # event ids
string[] depends_on_fact_ids  # all are required; empty for a direct fact
string[] supersedes_fact_ids
string invalidated_by_fact_id
string invalidation_reason
uint64 sequence
string trajectory_id  # the rollout
diagnostic_msgs/KeyValue[] metadata
