# @package model
label_neighbours: 250 # the value that the method's authors use for this dataset
