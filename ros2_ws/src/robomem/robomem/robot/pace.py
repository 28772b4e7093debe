"""How long the arm's moves take. The executor keeps to this, and a model is told of it."""

PEAK_SPEED = 1.875  # of a minimum-jerk move, against its mean speed
SHORTEST_MOVE_S = 0.3
