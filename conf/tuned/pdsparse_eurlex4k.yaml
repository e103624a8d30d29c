# @package model
l1: 0.001 # the value that the method's authors use for this dataset
