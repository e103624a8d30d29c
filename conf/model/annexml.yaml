# AnnexML (Tagami, 2017) learns a partition and an embedding that keep documents with similar labels
# close together. The defaults are those of the author's program.
_target_: xmtc_baselines.AnnexML
learners: 15 # members of the ensemble
clusters: null # clusters in each learner; null: one for every cluster_size documents
cluster_size: 6000 # documents for each cluster, if clusters is null
dim: 50 # dimensions of the embeddings
# The most weights that the regressors of all clusters and learners have together, at 4 bytes each. To
# stay within it, each reads only its cluster's most frequent features. null sets no limit.
max_weights: 2000000000
neighbours: 10 # nearest training documents that vote in each learner
metric: cosine # the distance by which the voting neighbours are found: cosine or euclidean
scaling: unit # unit: scale each document to unit Euclidean length; none: leave it unchanged

label_neighbours: 10 # documents with similar labels that each document is pulled towards
negatives: 10 # random documents that each document is pushed away from
gamma: 10.0 # factor by which the loss multiplies the cosines
epochs: 10 # epochs for learning the embedding
partition_epochs: 10 # epochs for learning the partition
rate: 0.1 # learning rate for both the partition and the embedding
partition_l1: 4.0 # L1 penalty on the partition's weights

search:
  dim: { low: 25, high: 150, log: true }
  neighbours: { low: 5, high: 100, log: true }
  gamma: { low: 2.0, high: 20.0 }
  rate: { low: 0.02, high: 0.5, log: true }
