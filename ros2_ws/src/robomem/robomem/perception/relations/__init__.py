"""Measures relations: what rests on or in what, what covers what, and what the hand holds."""
