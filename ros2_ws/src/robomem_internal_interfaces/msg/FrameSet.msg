# What all cameras saw at one time, the lead camera first.
Frame[] frames
string[] joint_names
float64[] joint_positions
