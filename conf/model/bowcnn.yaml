# Johnson and Zhang (2015).
defaults:
  - shared/network@_here_

_target_: xmtc.deep.BowCNN
units: 1000
region: 20 # words
stride: 2
chunks: 2 # of the document, each pooled by itself; the authors have 10 on RCV1
pooling: mean # or max
loss: softmax # or bce
dropout: 0.5

lr: 0.01
embedding_lr: 0.001

search:
  lr: { low: 0.002, high: 0.03, log: true }
  embedding_lr: { low: 0.0003, high: 0.01, log: true }
  dropout: { low: 0.0, high: 0.7 }
  region: { low: 3, high: 30, log: true }
