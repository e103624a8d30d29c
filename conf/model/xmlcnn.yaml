# Liu et al. (2017).
defaults:
  - shared/network@_here_

_target_: xmtc.deep.XMLCNN
uses: [trainer, embeddings]

widths: [2, 4, 8]
filters: 128 # for each width
chunks: 2 # of the document, each with its own maximum
hidden: 512 # units of the bottleneck; null for none
loss: bce # or softmax
dropout: 0.5
embedding_dropout: 0.25
fast: true # on a CPU; false takes the plain PyTorch encoder

search:
  lr: { low: 0.0003, high: 0.005, log: true }
  embedding_lr: { low: 0.001, high: 0.03, log: true }
  dropout: { low: 0.1, high: 0.7 }
  embedding_dropout: { low: 0.0, high: 0.5 }
