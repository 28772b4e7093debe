# A thing that facts are about.
string entity_id
string name  # what a planner or detector called it; empty for a built-in shape
string shape
string color
string state  # visible, hidden, gone or unresolved
geometry_msgs/Point position  # middle of the underside, m, in the robot's base frame
geometry_msgs/Vector3 size  # m: along the yaw, across it, up
float64 yaw  # rad
builtin_interfaces/Time seen
