"""Gathers the keyframes for a calibration: from a bag, from the drivers, or on a tour of the arm."""
