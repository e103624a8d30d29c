learners: 1
clusters: 1
penalty: 5.0
neighbours: 70
