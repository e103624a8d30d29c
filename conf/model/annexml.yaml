# Tagami (2017), with the defaults of the author's program.
_target_: xmtc_baselines.AnnexML
learners: 15
clusters: null # null: one to every 6,000 documents
dim: 50
neighbours: 10 # that vote in each learner
metric: cosine # of the vote; or euclidean
scaling: unit # each document divided by its length; or none

label_neighbours: 10
negatives: 10
gamma: 10.0 # multiplies the cosines in the loss
epochs: 10
partition_epochs: 10
rate: 0.1
partition_l1: 4.0

search:
  dim: { low: 25, high: 150, log: true }
  neighbours: { low: 5, high: 100, log: true }
  gamma: { low: 2.0, high: 20.0 }
  rate: { low: 0.02, high: 0.5, log: true }
