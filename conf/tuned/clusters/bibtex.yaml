learners: 1
clusters: 1
penalty: 2.5
neighbours: 25
