"""Turns a mesh file, or the name of a built-in household thing, into a thing that can be simulated."""
