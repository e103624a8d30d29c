# XML-CNN (Liu et al., 2017), with values that score better than the paper's. Those are in
# paper/liu2017/xmlcnn.yaml, and docs/networks.md lists the differences. shared/network.yaml explains
# the training settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.XMLCNN
uses: [trainer, embeddings]

widths: [1, 2] # the widths of the convolution's windows, in words
filters: 384 # the number of filters for each width
chunks: 1 # the number of equal parts of a document that are max-pooled separately
opening: 12 # one more chunk covers this many words at the start of a document; null: no such chunk
hidden: 512 # the number of units in the bottleneck; null leaves that layer out
activation: linear # the activation of those units: relu or linear
sharpness: 48.0 # the output layer's inputs are scaled to this length; null leaves them as they are
loss: bce # bce (binary cross-entropy) or softmax
dropout: 0.5 # the dropout rate on the inputs of the output layer
pooled_dropout: 0.4 # the dropout rate on the pooled responses
embedding_dropout: 0.25 # the dropout rate on the word vectors
word_dropout: 0.4 # the share of the words that training leaves out, after a document's first 12
unknown_words: remove # remove: words outside the vocabulary are left out; keep: they share a vector
fast: true # use the fast convolution on a CPU; false uses plain PyTorch, which computes the same

batch_size: 128
patience: 3

search:
  lr: { low: 0.0003, high: 0.005, log: true }
  embedding_lr: { low: 0.001, high: 0.03, log: true }
  dropout: { low: 0.1, high: 0.7 }
  embedding_dropout: { low: 0.0, high: 0.5 }
