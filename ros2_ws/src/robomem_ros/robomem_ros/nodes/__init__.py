"""One file for each node: parameters, conversions and callbacks, and no logic."""
