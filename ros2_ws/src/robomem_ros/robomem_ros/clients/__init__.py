"""Subclasses of `Client` for single commands, and the stop that every client has."""
