# The current task, and its subgoals in the order in which they run.
string rollout_id
string instruction
string status  # idle, watching, planning, running, paused, review, succeeded, failed or cancelled
string reason  # why it is in review, or ended as it did
uint64 epoch  # of the supervisor that wrote this
Proposition[] goals
Subgoal[] subgoals
Attempt[<=1] attempt  # begun, and not yet judged
