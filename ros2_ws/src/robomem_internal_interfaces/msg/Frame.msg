# One camera's colour and depth, with their calibration.
string frame_id
string camera
builtin_interfaces/Time stamp
sensor_msgs/Image color
sensor_msgs/Image depth
bool has_depth true  # if not, `depth` is that of the bare table
float64[4] intrinsics  # fx, fy, cx, cy in pixels
float64[16] camera_to_base  # row by row
