# Every network has these training settings. A network's config may give them other defaults.
uses: [trainer]

lr: 0.001 # Adam's learning rate
embedding_lr: 0.01 # the learning rate of the word vectors; 0 freezes them
batch_size: 64 # the number of documents in a batch, on each device
max_tokens: 500 # the number of words that are read from the start of a document; null reads all
patience: 5 # training stops after this many validations (one per epoch) without a better score
# The kept weights are a moving average, whose memory is this share of the steps so far. 0 keeps the
# plain weights.
averaging: 0.1
# With a number such as 4096, the loss scores only that many random labels for each batch, besides
# the true labels and the hard negatives. With null, it scores all labels. auto means 4096 on a CPU
# if there are 100,000 labels or more and no label shards, and otherwise null.
sampled_labels: auto
hard_negatives: 10 # the number of high-scoring false labels that a sampled loss keeps per document
# If true, several devices split the output layer among them by label, so that each holds only its
# share. This needs the loss over all labels. If false, each device has a copy of the whole layer.
label_shards: false
