# This control is ridge regression from the features directly to the labels.
_target_: xmtc_baselines.Ridge
penalty: 1.0 # L2 penalty on the weights
label_weights: 2000 # weights that each label keeps, largest magnitudes first
scaling: unit # unit: scale each document to unit Euclidean length; none: leave it unchanged

search:
  penalty: { low: 0.05, high: 30.0, log: true }
