"""Talks to an arm's ROS driver: reads its joint states, and has one file for each way of commanding it."""
