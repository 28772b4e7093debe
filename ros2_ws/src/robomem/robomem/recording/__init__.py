"""Frames: pairing them as they arrive, recording them, and choosing those worth a look."""
