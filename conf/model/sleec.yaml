# Bhatia et al. (2015).
defaults:
  - shared/regressed@_here_

_target_: xmtc_baselines.SLEEC
metric: euclidean # of the vote; or cosine
label_neighbours: 100 # whose similarity the embedding keeps
steps: 15 # of singular value projection
