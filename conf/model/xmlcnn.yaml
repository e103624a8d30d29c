# XML-CNN (Liu et al., 2017). shared/network.yaml has the training settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.XMLCNN
uses: [trainer, embeddings]

widths: [2, 4, 8] # the widths of the convolution's windows, in words
filters: 128 # the number of filters for each width
chunks: 2 # the number of equal parts of a document that are max-pooled separately
hidden: 512 # the number of units in the bottleneck; null leaves that layer out
loss: bce # bce (binary cross-entropy) or softmax
dropout: 0.5 # the dropout rate on the inputs of the output layer
embedding_dropout: 0.25 # the dropout rate on the word vectors
fast: true # use the fast convolution on a CPU; false uses plain PyTorch, which computes the same

search:
  lr: { low: 0.0003, high: 0.005, log: true }
  embedding_lr: { low: 0.001, high: 0.03, log: true }
  dropout: { low: 0.1, high: 0.7 }
  embedding_dropout: { low: 0.0, high: 0.5 }
