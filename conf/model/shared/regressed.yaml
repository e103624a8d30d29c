# SLEEC, ExMLDS1, ExMLDS2 and ExMLDS3 share these settings. Each embeds the documents by their
# labels, and then regresses the embeddings on the features.
defaults:
  - _self_
  # SLEEC's published settings for the dataset, if any, replace those below. ExMLDS uses them too.
  - optional /tuned/clusters@_here_: ${dataset}

learners: null # members of the ensemble; null: 5, or 1 if there is only one cluster
clusters: null # clusters in each learner; null: one for every cluster_size documents
cluster_size: 6000 # documents for each cluster, if clusters is null
dim: 100 # dimensions of the embeddings
# The most weights that the regressors of all clusters and learners have together, at 4 bytes each. To
# stay within it, each reads only its cluster's most frequent features. null sets no limit.
max_weights: 2000000000
neighbours: 25 # nearest training documents that vote in each learner
scaling: unit # unit: scale each document to unit Euclidean length; none: leave it unchanged

penalty: 2.5 # L2 penalty of the regression; it equals 1 / (2 c) in the code of SLEEC's authors
l1: 0.01 # L1 penalty on the regressed embeddings
rho: 0.001 # penalty parameter of ADMM, the algorithm that solves the regression
rounds: 2 # iterations of ADMM
drop_weights: 0.01 # fraction of the regression weights that is set to zero, smallest first
drop_coordinates: 0.01 # fraction of the stored embeddings' entries that is set to zero

search:
  dim: { low: 25, high: 200, log: true }
  neighbours: { low: 5, high: 150, log: true }
  penalty: { low: 0.2, high: 20.0, log: true }
