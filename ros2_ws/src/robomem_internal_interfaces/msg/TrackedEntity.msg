# The public Entity, and what the observer needs to know it again.
string entity_id
string shape
string color
string state
geometry_msgs/Point position
geometry_msgs/Vector3 size
float64 yaw
builtin_interfaces/Time seen
string name
bool circular
float64 floor_m
float64[] palette
float64[] knob
float64[] appearance
Drawer[<=1] drawer
