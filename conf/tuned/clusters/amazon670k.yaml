# These are SLEEC's published settings for this dataset. ExMLDS1 to ExMLDS3 use them too.
learners: 20
clusters: 100
dim: 50
penalty: 5.0
neighbours: 5
drop_weights: 0.8
drop_coordinates: 0.5
