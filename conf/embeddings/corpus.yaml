# The word vectors are learned from the training texts by latent semantic analysis.
source: corpus
dim: 128
