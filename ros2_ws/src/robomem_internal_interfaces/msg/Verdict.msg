string outcome
string reason
bool target_visible
string attempt_id
string subgoal_id
string instruction
string[] before_frame_ids
