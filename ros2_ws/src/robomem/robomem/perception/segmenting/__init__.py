"""Divides a view into instances: the pixels of each separate thing."""
