"""Episodes, batches of them, and benchmarks."""
