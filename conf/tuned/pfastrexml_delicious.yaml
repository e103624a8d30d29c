# @package model
alpha: 1.0 # on validation every share of the tail classifier costs precision: 10 points at 0.8
