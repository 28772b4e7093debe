"""Turns frames into views: finds the table's plane, the robot's mask, and what stands on the table."""
