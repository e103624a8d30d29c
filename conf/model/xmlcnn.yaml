_target_: xmtc.deep.XMLCNN
uses: [trainer, embeddings]

widths: [2, 4, 8]
filters: 128 # for each width
chunks: 2 # of the document, each with its own maximum
hidden: 512 # units of the bottleneck; null for none
loss: bce # or softmax
dropout: 0.5
embedding_dropout: 0.25
max_tokens: 500 # null reads every word
fast: true # on a CPU; false takes the plain PyTorch encoder

lr: 0.001
embedding_lr: 0.01 # 0 freezes the word vectors
batch_size: 64
patience: 5 # epochs without a better validation score
averaging: 0.1 # memory of the weights' moving average, as a share of the steps so far; 0 for none
