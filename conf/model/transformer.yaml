# The pretrained encoder of `encoder.name`, fine-tuned under the output layer.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.Transformer
uses: [trainer, encoder]

loss: softmax # or bce
sharpness: 16.0 # a label's first logit is this times the cosine of text and centroid
dropout: 0.0 # of the text's vector, besides the encoder's own
encoder_lr: 0.0001 # lr is that of the output layer
warmup: 50 # steps

patience: 2
max_tokens: null # encoder.max_tokens cuts the text

search:
  lr: { low: 0.0003, high: 0.01, log: true }
  encoder_lr: { low: 0.00002, high: 0.0004, log: true }
  sharpness: { low: 8.0, high: 24.0 }
