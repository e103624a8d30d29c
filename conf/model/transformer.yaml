# This model fine-tunes the pretrained encoder `encoder.name` together with the output layer.
# shared/network.yaml explains the training settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.Transformer
uses: [trainer, encoder]

loss: softmax # softmax or bce (binary cross-entropy)
# Before training, a label's logit is sharpness times the cosine of the text and the centroid of the
# label's documents, plus a bias.
sharpness: 16.0
dropout: 0.0 # the dropout rate on the text's vector, besides the dropout inside the encoder
encoder_lr: 0.0001 # the learning rate of the encoder; lr is that of the output layer
warmup: 50 # the number of steps over which both learning rates rise to their values

patience: 2
max_tokens: null # null leaves it to encoder.max_tokens to cut the text

search:
  lr: { low: 0.0003, high: 0.01, log: true }
  encoder_lr: { low: 0.00002, high: 0.0004, log: true }
  sharpness: { low: 8.0, high: 24.0 }
