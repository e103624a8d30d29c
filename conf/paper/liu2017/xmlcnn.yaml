defaults:
  - _self_
  - optional /paper/liu2017/large@_here_: xmlcnn_${dataset}

widths: [2, 4, 8] # 4.6
filters: 128 # 4.6; large/ has 32 for the two large datasets
hidden: 512 # 4.6
activation: relu # 4.6
dropout: 0.5 # 4.6
loss: bce # 3.2
unknown_words: remove # 4.1
max_tokens: null # The paper cuts no text.
sampled_labels: null # The paper's loss scores all labels.

# The paper's network has none of these.
opening: null
sharpness: null
pooled_dropout: 0.0
word_dropout: 0.0

# The paper is silent on these, so the values are ours, as are the learning rates and the batch size.
chunks: 2 # the paper's p
embedding_dropout: 0.25 # as in the authors' code

search:
  dropout: null
  chunks: [2, 4, 8] # With a single chunk, the network would be the ablation's v2.
