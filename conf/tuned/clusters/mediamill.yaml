# These are SLEEC's published settings for this dataset. ExMLDS1 to ExMLDS3 use them too.
learners: 15
clusters: 5
dim: 30
penalty: 0.5
neighbours: 4
scaling: none
