"""Scored runs and benchmarks, each beside its baseline."""
