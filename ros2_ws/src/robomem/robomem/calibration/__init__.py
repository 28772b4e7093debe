"""Finds the cameras' poses by fitting the arm's own meshes to their depth."""
