"""Runs and scores simulated episodes, sweeps of them, fault injection and benchmarks."""
