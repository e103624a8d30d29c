# @package model
label_neighbours: 50 # the value that the method's authors use for this dataset
