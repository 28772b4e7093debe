"""Simulated worlds, the scenarios played in them, and the scorer that knows the truth."""
