# These are SLEEC's published settings for this dataset. ExMLDS1 to ExMLDS3 use them too.
learners: 1
clusters: 1
penalty: 2.5
neighbours: 25
