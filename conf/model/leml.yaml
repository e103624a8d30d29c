# Yu et al. (2014).
_target_: xmtc_baselines.LEML
dim: 200
penalty: 2.0
rounds: 8
steps: 8 # of conjugate gradients, in each round
bias: true # adds a constant feature
scaling: unit # each document divided by its length; or none

search:
  dim: { low: 30, high: 400, log: true }
  penalty: { low: 0.2, high: 50.0, log: true }
