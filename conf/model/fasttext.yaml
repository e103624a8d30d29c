# Joulin et al. (2016).
defaults:
  - shared/network@_here_

_target_: xmtc.deep.FastText
dim: 100
ngrams: 1 # the longest runs of words that have vectors
buckets: 500000 # vectors for those of two words or more
loss: softmax # or bce
dropout: 0.4
embedding_dropout: 0.0

lr: 0.02
embedding_lr: 0.03
batch_size: 256
max_tokens: null
patience: 3

search:
  lr: { low: 0.002, high: 0.05, log: true }
  embedding_lr: { low: 0.003, high: 0.1, log: true }
  dropout: { low: 0.0, high: 0.6 }
  ngrams: [1, 2]
