"""Reads, writes and replays rosbag2 recordings."""
