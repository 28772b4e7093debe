"""Turns a skill into poses for the tool: grasps, placements and pushes, from measured points."""
