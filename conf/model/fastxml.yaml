# Prabhu and Varma (2014), with the defaults of the authors' program.
_target_: xmtc_baselines.FastXML
trees: 50
cost: 1.0 # of a separator's loss, against its L1 penalty
leaf_size: 10 # documents
leaf_labels: 100 # kept in a leaf
scaling: none # or unit: each document divided by its length

search:
  cost: { low: 0.3, high: 30.0, log: true }
  leaf_size: { low: 4, high: 50, log: true }
