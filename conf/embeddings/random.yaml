source: random
dim: 128
