# @package model
filters: 32 # as in section 4.6 of Liu et al. (2017)
averaging: 0 # weight averaging is off, because it needs a second copy of the large output layer
