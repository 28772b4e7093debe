"""Worlds that ManiSkill runs: its stock tasks, and the RoboMME benchmark.

The simulator has a process and a Python environment of its own, as it pins other versions than ROS does.
"""
