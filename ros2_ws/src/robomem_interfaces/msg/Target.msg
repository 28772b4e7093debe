# An entity, a pixel of a named frame, or a pose. Grounding fills in the pose.
string entity_id
string frame_id  # of a camera frame, as in an event's evidence_refs
float64[<=2] pixel  # column, row
geometry_msgs/Pose[<=1] pose  # of the tool, in the robot's base frame
