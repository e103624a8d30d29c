# This model fine-tunes the pretrained encoder `encoder.name` on both the documents and the labels'
# texts, and ranks labels by their cosine with the document. shared/network.yaml explains the training
# settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.DualEncoder
uses: [trainer, encoder]

temperature: 0.05 # a label's logit is its cosine with the document, divided by this

# Each step encodes a pool of labels, and scores all of them for all documents of the batch.
positives: 3 # the most true labels that each document adds to the pool
hard_negatives: 2 # the number of false labels that each document adds to the pool
hard_among: 20 # those are drawn from this many of the document's highest-scoring labels
sampled_labels: 64 # the number of random labels in the pool; with null, the pool has all labels
cluster_size: 1 # above 1, a batch is made of clusters of up to this many similar documents

encoder_dropout: false # if true, the dropout inside the encoder is applied
encoder_lr: 0.0002 # the learning rate of the encoder
lr: 0.0 # if above 0, each trained label learns an offset to its text's vector, at this rate
warmup: 20 # the number of steps over which both learning rates rise to their values

batch_size: 128
patience: 2
max_tokens: null # null leaves it to encoder.max_tokens to cut the text

search:
  encoder_lr: { low: 0.00003, high: 0.0004, log: true }
  temperature: { low: 0.02, high: 0.1, log: true }
  cluster_size: [1, 4, 16]
