"""A memory for a robot arm. This library imports no ROS and no simulator."""
