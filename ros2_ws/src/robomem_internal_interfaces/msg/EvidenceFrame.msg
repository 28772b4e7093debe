string frame_id
string camera
builtin_interfaces/Time stamp
uint8[] jpeg
