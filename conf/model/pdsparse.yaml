# PD-Sparse (Yen et al., 2016) is a sparse linear model with a max-margin ranking loss.
_target_: xmtc_baselines.PDSparse
l1: 0.01 # L1 penalty, the paper's lambda; larger values give a sparser and faster model
cost: 1.0 # weight of the loss relative to the L1 and L2 penalties
epochs: 50 # maximum number of epochs
# The most labels that an epoch adds to a document's active set.
# null: twice the mean number of labels per document, but at least 10.
new_labels: null
# The search for labels reads this many of each feature's weights, largest first. That bounds a
# document's search, however many labels there are.
search_depth: 768
sweeps: 2 # optimisation passes over the active sets in each epoch
tolerance: 0.01 # stop when the duality gap is at most this fraction of the objective
patience: 5 # also stop after this many epochs without a better validation score
# Passes of the post-solve, which fits the non-zero weights again without the L1 penalty; 0: none.
post_sweeps: 0
scaling: none # unit: scale each document to unit Euclidean length; none: leave it unchanged

search:
  l1: { low: 0.001, high: 1.0, log: true }
  cost: { low: 0.05, high: 5.0, log: true }
  post_sweeps: [0, 2, 10]
