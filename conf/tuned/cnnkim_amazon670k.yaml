# @package model
filters: 48 # without a bottleneck, each filter adds a weight for every label
averaging: 0 # weight averaging is off, because it needs a second copy of the large output layer
