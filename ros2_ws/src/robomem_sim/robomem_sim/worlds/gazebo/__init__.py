"""The Gazebo world."""
