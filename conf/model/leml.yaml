# LEML (Yu et al., 2014) is a low-rank linear model, fitted by alternating minimisation.
_target_: xmtc_baselines.LEML
dim: 200 # rank of the model
penalty: 2.0 # L2 penalty on both factors
rounds: 8 # each round solves for both factors once
steps: 8 # conjugate gradient steps in each round
bias: true # add a constant feature, which lets the model learn the labels' frequencies
scaling: unit # unit: scale each document to unit Euclidean length; none: leave it unchanged

search:
  dim: { low: 30, high: 400, log: true }
  penalty: { low: 0.2, high: 50.0, log: true }
