# What SLEEC and ExMLDS1 to 3 have in common.
defaults:
  - _self_
  - optional /tuned/clusters@_here_: ${dataset} # SLEEC's published settings, which ExMLDS follows

learners: null # null: 5, or 1 where there is one cluster
clusters: null # null: one to every 6,000 documents
dim: 100
neighbours: 25 # that vote in each learner
scaling: unit # each document divided by its length; or none

penalty: 2.5 # of the ridge regression; 1 / (2 c) in the authors' code
l1: 0.01 # on the regressed embeddings
rho: 0.001 # of ADMM
rounds: 2 # of ADMM
drop_weights: 0.01 # the share of the regressor that is set to zero
drop_coordinates: 0.01 # and of the stored embeddings

search:
  dim: { low: 25, high: 200, log: true }
  neighbours: { low: 5, high: 150, log: true }
  penalty: { low: 0.2, high: 20.0, log: true }
