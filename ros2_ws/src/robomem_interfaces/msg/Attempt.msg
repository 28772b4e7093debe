# One run of one grounded skill. It is committed before the arm moves.
string attempt_id
string subgoal_id
builtin_interfaces/Time started
string[] before_frame_ids
Skill skill
