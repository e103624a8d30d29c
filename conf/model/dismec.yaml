# DiSMEC (Babbar and Schölkopf, 2017) trains a pruned linear SVM for each label, on all documents.
_target_: xmtc_baselines.DiSMEC
cost: 0.5 # weight of the squared hinge loss relative to the L2 penalty
# A label stops when its gradient has shrunk by tolerance x min(positives, negatives) / documents.
tolerance: 0.01
steps: 50 # maximum number of Newton steps for each label
threshold: 0.01 # weights of at most this magnitude are dropped after training
fast_start: true # true: start from the means of the label's documents and of all; false: from zero
scaling: unit # unit: scale each document to unit Euclidean length; none: leave it unchanged

search:
  cost: { low: 0.1, high: 10.0, log: true }
