# These are SLEEC's published settings for this dataset. ExMLDS1 to ExMLDS3 use them too.
learners: 5
clusters: 5
dim: 75
penalty: 5.0
neighbours: 11
drop_weights: 0.75
drop_coordinates: 0.5
