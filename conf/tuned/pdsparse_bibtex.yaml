# @package model
l1: 1.0 # the authors' value
# Validation precision peaks here, well before the optimum.
sweeps: 1
epochs: 20
