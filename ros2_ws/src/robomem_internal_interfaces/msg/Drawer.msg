# What is measured of the part that slides out of a thing, along that thing's yaw.
float64 out_m
geometry_msgs/Vector3 handle
float64 handle_length_m
float64 handle_thickness_m
float64 tray_width_m
float64 rim_m
