string observation_id
builtin_interfaces/Time stamp
string[] frame_ids
bool agrees
