"""One file for each node, with its parameters and callbacks and no logic; and what all nodes share."""
