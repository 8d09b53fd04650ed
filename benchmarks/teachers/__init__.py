"""Benchmarks of each teacher."""
