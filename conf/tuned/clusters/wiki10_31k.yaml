learners: 5
clusters: 5
dim: 75
penalty: 5.0
neighbours: 11
drop_weights: 0.75
drop_coordinates: 0.5
