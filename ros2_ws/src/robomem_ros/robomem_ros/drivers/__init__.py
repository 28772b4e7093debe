"""Talks to the ROS drivers of arms, grippers and cameras."""
