# In label-wise attention, each label has a query by which it weighs the words of a document.
# docs/networks.md lists the settings of CAML, LAAT and AttentionXML, and shared/network.yaml explains
# the training settings.
defaults:
  - shared/network@_here_

_target_: xmtc.deep.Attention
uses: [trainer, embeddings]

states: convolution # what gives each word a state: convolution or bilstm
filters: 256 # the number of the convolution's filters
window: 3 # the number of words in the convolution's window
units: 128 # the number of the LSTM's units in each direction
opening: 12 # the states of this many first words get learned factors for their places; null: none do
keys: null # a number projects each state to a key of that size; null: the state is its own key
# A list such as [256] gives the hidden layers of one output network, which all labels share. With
# null, each label has its own output weights.
shared_layers: null
loss: bce # bce (binary cross-entropy) or softmax

# With a number, a label tree proposes that many labels for each document, and only they attend over
# it. With null, all labels do. auto means 64 if there are more than 2,000 labels, and otherwise null.
shortlist: auto
tree_power: 1.0 # a shortlisted label's probability is multiplied by the tree's score to this power

dropout: 0.3 # the dropout rate on the states
embedding_dropout: 0.25 # the dropout rate on the word vectors
word_dropout: 0.4 # the share of the words that training leaves out, after a document's first 12
unknown_words: remove # remove: words outside the vocabulary are left out; keep: they share a vector

lr: 0.003
patience: 2

search:
  lr: { low: 0.001, high: 0.006, log: true }
  embedding_lr: { low: 0.002, high: 0.03, log: true }
  window: [1, 3, 5]
  dropout: { low: 0.1, high: 0.6 }
