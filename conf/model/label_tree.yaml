# This method clusters the labels into trees, and trains a linear classifier for each edge.
# Parabel, Bonsai and XR-Linear are special cases; docs/baselines.md lists the settings of each.
_target_: xmtc_baselines.LabelTree
trees: 3 # trees whose scores are averaged
branching: 16 # maximum number of children of an inner node
leaf_size: 200 # a node with at most this many labels becomes a leaf
max_depth: null # a node this deep becomes a leaf, however many labels it has; null: no limit
balanced: true # true: children of equal size; false: ordinary k-means, children of any size
cost: 0.75 # weight of a classifier's squared hinge loss relative to its L2 penalty
tolerance: 0.2 # a classifier stops when the range of its projected gradients is at most this
epochs: 20 # maximum number of epochs for each classifier
threshold: 0.075 # weights of at most this magnitude are dropped after training
beam: 10 # nodes that the beam search keeps at each level
power: 4 # an edge scores exp(-max(0, 1 - w . x)^power)
scaling: unit # unit: scale each document to unit Euclidean length; none: leave it unchanged

search:
  cost: { low: 0.2, high: 5.0, log: true }
  threshold: { low: 0.01, high: 0.15 }
  leaf_size: { low: 50, high: 400, log: true }
  power: [2, 3, 4]
