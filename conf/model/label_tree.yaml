# The family of Parabel, Bonsai and XR-Linear; docs/baselines.md has the settings of each.
_target_: xmtc_baselines.LabelTree
trees: 3
branching: 16 # the most children of a node
leaf_size: 200 # labels
max_depth: null # nodes this deep are leaves of any size; null: no limit
balanced: true # false: plain k-means, with clusters of any size
cost: 0.75 # of a classifier's loss, against its L2 penalty
tolerance: 0.2 # of a classifier's projected gradients
epochs: 20 # at most, for a classifier
threshold: 0.075 # smaller weights are dropped
beam: 10
power: 4 # an edge scores exp(-hinge^power)
scaling: unit # each document divided by its length; or none

search:
  cost: { low: 0.2, high: 5.0, log: true }
  threshold: { low: 0.01, high: 0.15 }
  leaf_size: { low: 50, high: 400, log: true }
  power: [2, 3, 4]
