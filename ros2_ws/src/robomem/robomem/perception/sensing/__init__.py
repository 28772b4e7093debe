"""From frames to views: the table's plane, the robot's mask, and what stands above the table."""
