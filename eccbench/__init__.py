"""Benchmarks and microarchitecture analysis for elliptic-curve arithmetic on GPUs."""

__version__ = "0.1.0"
