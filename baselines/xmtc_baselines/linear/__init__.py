"""This package holds the linear models, and the solvers that the other methods share with them."""
