learners: 15
dim: 50
neighbours: 10

search: { dim: null, neighbours: null }
