# FastXML (Prabhu and Varma, 2014) is a forest whose trees split the documents by nDCG.
# The defaults are those of the authors' program.
_target_: xmtc_baselines.FastXML
trees: 50 # trees in the forest
cost: 1.0 # weight of a separator's logistic loss relative to its L1 penalty
leaf_size: 10 # a node with at most this many documents becomes a leaf
leaf_labels: 100 # labels that each leaf keeps, highest scores first
scaling: none # unit: scale each document to unit Euclidean length; none: leave it unchanged

search:
  cost: { low: 0.3, high: 30.0, log: true }
  leaf_size: { low: 4, high: 50, log: true }
