"""Episodes with injected faults."""
