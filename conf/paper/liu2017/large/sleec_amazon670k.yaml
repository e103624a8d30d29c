dim: 50 # 4.6

# Each cluster has a regressor of its own, so smaller clusters would need too much memory.
clusters: 100 # as SLEEC's authors have it
search:
  cluster_size: null
