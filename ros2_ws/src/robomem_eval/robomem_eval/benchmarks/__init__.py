"""Micro-benchmarks. Each measures a cost beside its baseline, in the same run."""
