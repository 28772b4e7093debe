"""Converts between ROS messages and the library's records and arrays."""
