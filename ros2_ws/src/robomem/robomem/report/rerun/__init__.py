"""The export to Rerun. Its modules need the `rerun` extra."""
