defaults:
  - _self_
  - optional /paper/liu2017/large@_here_: sleec_${dataset}

learners: 15 # 4.6
dim: 100 # 4.6; large/ has 50 for the two large datasets

# The other values are ours. The learners differ by their clusters, so the clusters are smaller
# than by default. From 9,000 training documents, every trial has at least two.
clusters: null
cluster_size: 3000

search:
  dim: null
  cluster_size: { low: 1500, high: 4500, log: true }
