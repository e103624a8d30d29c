# These are SLEEC's published settings for this dataset. ExMLDS1 to ExMLDS3 use them too.
learners: 5
clusters: 3
penalty: 0.5
neighbours: 8
