# The word vectors start from random values.
source: random
dim: 128
