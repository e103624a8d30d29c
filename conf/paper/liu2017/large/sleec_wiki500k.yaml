dim: 50 # 4.6

# Each cluster has a regressor of its own, so smaller clusters would need too much memory.
cluster_size: 6000 # ours
search:
  cluster_size: null
