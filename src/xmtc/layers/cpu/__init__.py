"""This package holds the numba kernels with which the layers run on a CPU, in 32-bit floats."""
