# One thing for an arm to do.
string kind
string arm
Target target  # what to pick or press, or where to place
string carried_id  # what a place puts down
geometry_msgs/Pose[] waypoints  # of the tool, on the way to the target
float64 width_m  # the gripper's opening around the target
float64 duration_s
string text  # the wording for a learned policy
Proposition[] postconditions
