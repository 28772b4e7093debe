# What a planner decided, and from what.
string rollout_id
builtin_interfaces/Time stamp
string planner
string outcome  # act, inspect, done, ask or refuse
string note
Subgoal[] subgoals
Target[] watches
string[] shown_frame_ids
Usage usage
