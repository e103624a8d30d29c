# Bow-CNN (Johnson and Zhang, 2015), with some values of our own.
# docs/networks.md lists the differences, and shared/network.yaml explains the training settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.BowCNN
units: 1000 # the number of ReLU units that read each region's bag of words
region: 20 # the number of consecutive words in a region
stride: 4 # the number of words from the start of one region to the start of the next
chunks: 1 # the number of parts of a document that are pooled separately; the authors use 10 on RCV1
pooling: mean # mean or max, over the regions of each chunk
loss: softmax # softmax or bce (binary cross-entropy)
dropout: 0.5 # the dropout rate on the inputs of the output layer
word_dropout: 0.4 # the share of the words that training leaves out, after a document's first 12
unknown_words: remove # remove: words outside the vocabulary are left out; keep: they take up places

lr: 0.01
embedding_lr: 0.003
batch_size: 128
patience: 3

search:
  lr: { low: 0.002, high: 0.03, log: true }
  embedding_lr: { low: 0.0003, high: 0.01, log: true }
  dropout: { low: 0.0, high: 0.7 }
  region: { low: 3, high: 30, log: true }
