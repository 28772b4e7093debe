"""What the nodes draw for people: the annotated image, RViz markers and the run's video."""
