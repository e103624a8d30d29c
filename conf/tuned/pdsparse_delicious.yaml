# @package model
# With 19 labels a document, the worst true label cannot be kept above the best false one, and the
# optimum is close to all zeros. Validation precision is highest after the first epoch.
epochs: 1
l1: 0.1
