# @package model
# A document has 19 labels on average here, so its worst true label cannot be kept above its best
# false one, and the optimal weights are nearly all zero. Validation precision is highest after the
# first epoch.
epochs: 1
l1: 0.1
