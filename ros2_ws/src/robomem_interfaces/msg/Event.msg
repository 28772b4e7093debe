# An entry of the ledger: something that the arm did or saw, and that passed its gate.
string summary  # one line for people
string event_id
string trajectory_id  # the rollout
builtin_interfaces/Time timestamp  # when memory accepted it
string event_type
string action_type
string actor
string source
bool expected
string[] entity_ids
Delta[] predicate_deltas
Proposition[] goals  # of a goals_set event
string[] evidence_refs  # frame ids
float64 confidence  # in [0, 1]
bool policy_training_eligible
bool memory_training_eligible
diagnostic_msgs/KeyValue[] metadata
uint16 schema_version 1
