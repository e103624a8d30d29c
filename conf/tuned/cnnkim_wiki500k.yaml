# @package model
filters: 32 # Liu et al., section 4.6
averaging: 0 # it would take another copy of the output layer
