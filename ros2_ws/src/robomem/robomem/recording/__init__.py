"""Frames: pairing them as they arrive, and keeping them as pictures and video."""
