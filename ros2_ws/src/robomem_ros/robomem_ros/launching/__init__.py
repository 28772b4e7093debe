"""Describes a stack's processes, starts and restarts them, and sets up their folder and network."""
