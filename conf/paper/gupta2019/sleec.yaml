metric: euclidean
tolerance: 0.0001 # the threshold at which the code of SLEEC's authors stops, which the paper timed
