"""The ROS 2 side of robomem: thin nodes around the library, and a client for them."""
