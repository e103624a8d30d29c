# ExMLDS2 (Gupta et al., 2019) embeds documents by skip-gram with negative sampling.
defaults:
  - shared/regressed@_here_

_target_: xmtc_baselines.ExMLDS2
metric: cosine # the distance for finding the voting neighbours; the paper uses euclidean
label_neighbours: 100 # documents with similar labels that form a document's context
negatives: 5 # negative samples for each label neighbour
epochs: 10 # epochs of stochastic gradient descent
rate: 0.25 # initial learning rate; word2vec's 0.025 needs many more epochs
