learners: 15
dim: 50
neighbours: 10
epochs: 100
partition_epochs: 100
gamma: 1.0
negative_weight: 20.0 # The paper weighs negatives to positives as 20 to 1. We apply that to the loss.

search: { dim: null, neighbours: null, gamma: null }
