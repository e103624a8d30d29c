# FastText (Joulin et al., 2016). shared/network.yaml explains the training settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.FastText
# The dimension of the word vectors. With uses: [trainer, embeddings] they start from the job's
# embeddings, and null takes the dimension of those.
dim: 100
ngrams: 1 # the length of the longest word n-grams that have vectors; 1 means words only
buckets: 500000 # the number of vectors that the n-grams of two or more words are hashed into
loss: softmax # softmax or bce (binary cross-entropy)
dropout: 0.4 # the dropout rate on a document's mean vector
embedding_dropout: 0.0 # the dropout rate on the word vectors
unknown_words: keep # keep: words outside the vocabulary share one vector; remove: they are left out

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
