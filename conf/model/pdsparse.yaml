# Yen et al. (2016).
_target_: xmtc_baselines.PDSparse
l1: 0.01 # the paper's lambda; larger is sparser and faster
cost: 1.0 # of the loss, against both penalties
epochs: 50 # at most
new_labels: null # per document and epoch; null: twice the mean number of labels, at least 5
sweeps: 3 # over the active sets, per epoch
tolerance: 0.01 # stop at this relative duality gap
patience: 5 # or after this many epochs without a better validation score
scaling: none # or unit: each document divided by its length

search:
  l1: { low: 0.001, high: 1.0, log: true }
  cost: { low: 0.05, high: 5.0, log: true }
