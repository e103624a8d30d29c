defaults:
  - _self_
  - optional /paper/liu2017/large@_here_: sleec_${dataset}

learners: 15 # 4.6
dim: 100 # 4.6; large/ has 50 for the two large datasets

# The paper is silent on the rest. Tuning starts from the values of SLEEC's authors where
# conf/tuned has them, and otherwise from ours. The learners differ by their clusters, so the
# clusters are smaller than by default. From 9,000 training documents, every trial has at least two.
clusters: null
cluster_size: 3000

search:
  dim: null
  cluster_size: { low: 1500, high: 4500, log: true }
