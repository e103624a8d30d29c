"""Linear models, and the solvers that the trees share with them."""
