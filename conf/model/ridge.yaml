_target_: xmtc_baselines.Ridge
penalty: 1.0
label_weights: 2000 # that a label keeps, the largest
scaling: unit # each document divided by its length; or none

search:
  penalty: { low: 0.05, high: 30.0, log: true }
