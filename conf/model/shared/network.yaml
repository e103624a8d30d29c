# How every network is trained.
uses: [trainer]

lr: 0.001
embedding_lr: 0.01 # 0 freezes the word vectors
batch_size: 64 # on each device
max_tokens: 500 # null reads every word
patience: 5 # epochs without a better validation score
averaging: 0.1 # memory of the weights' moving average, as a share of the steps so far; 0 for none
sampled_labels: null # drawn for each batch, such as 4096; null: the loss scores all labels
hard_negatives: 10 # for each document, in a sampled loss
