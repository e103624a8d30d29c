# @package model
l1: 1.0 # the value that the method's authors use for this dataset
# Validation precision peaks with these settings, long before the solver converges.
sweeps: 1
epochs: 20
