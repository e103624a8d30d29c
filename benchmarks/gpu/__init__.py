"""This package runs the GPU tests and benchmarks, and records their figures."""
