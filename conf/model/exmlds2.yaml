# Gupta et al. (2019): skip-gram with negative sampling.
defaults:
  - shared/regressed@_here_

_target_: xmtc_baselines.ExMLDS2
metric: cosine # of the vote; the paper has euclidean
label_neighbours: 100 # a document's context
negatives: 5 # for each of them
epochs: 10
rate: 0.25 # at the start; word2vec's 0.025 needs many more epochs
