# SLEEC (Bhatia et al., 2015) learns embeddings that preserve the similarity of documents' labels.
defaults:
  - shared/regressed@_here_

_target_: xmtc_baselines.SLEEC
metric: euclidean # the distance by which the voting neighbours are found: cosine or euclidean
label_neighbours: 100 # documents with the most similar labels, whose similarities are preserved
steps: 200 # maximum number of iterations of singular value projection
tolerance: 0.001 # stop when an iteration changes the root-mean-square error by less than this
