# Yu et al. (2014).
_target_: xmtc_baselines.LEML
dim: 200
penalty: 2.0
rounds: 8
steps: 8 # of conjugate gradients, in each round
scaling: unit # each document divided by its length; or none
