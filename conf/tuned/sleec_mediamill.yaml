# @package model
label_neighbours: 300 # the value that the method's authors use for this dataset
