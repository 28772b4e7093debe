"""One file for each back end that needs ROS. Each has `build(node, arm) -> BackEnd`."""
