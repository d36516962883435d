"""Checks and times benchmarks, and writes their records."""
