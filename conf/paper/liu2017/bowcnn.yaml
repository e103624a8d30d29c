loss: softmax # 2.5
unknown_words: remove # 4.1
max_tokens: null # The paper cuts no text.
sampled_labels: null # The paper's loss scores all labels.

word_dropout: 0.0 # The paper's network has none.

# The paper is silent on the rest, so the values are ours. Tuning starts from model/bowcnn.yaml.
chunks: 2 # Section 2.5 pools in chunks, but does not say in how many
search:
  chunks: [2, 4, 8]
