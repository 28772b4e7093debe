# All that is believed now.
string rollout_id
Entity[] entities
Fact[] facts
