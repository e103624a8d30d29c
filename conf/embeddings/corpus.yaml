# Learned from the training text by latent semantic analysis.
source: corpus
dim: 128
