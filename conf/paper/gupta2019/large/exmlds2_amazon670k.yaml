negatives: 2
epochs: 5
