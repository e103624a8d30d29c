# @package model
label_neighbours: 25 # the value that the method's authors use for this dataset
