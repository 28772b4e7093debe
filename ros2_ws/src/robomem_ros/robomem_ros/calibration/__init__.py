"""Gathers the shots for a calibration: from a bag, from the drivers, or on a tour of the arm."""
