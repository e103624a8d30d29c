learners: 5
clusters: 3
penalty: 0.5
neighbours: 8
