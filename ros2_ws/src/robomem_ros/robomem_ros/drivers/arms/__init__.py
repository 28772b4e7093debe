"""An arm's driver as ROS shows it: its joint states, and one file for each way of commanding it."""
