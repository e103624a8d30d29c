uses: [trainer, embeddings] # 4.6: every network but Bow-CNN starts from GloVe
dim: null # 4.6: that of GloVe
loss: softmax # 2.3
unknown_words: remove # 4.1
max_tokens: null # The paper cuts no text.
sampled_labels: null # The paper's loss scores all labels.

# The other values are ours, and are those of model/fasttext.yaml.
