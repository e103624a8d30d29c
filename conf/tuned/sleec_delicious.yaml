# @package model
label_neighbours: 500 # the value that the method's authors use for this dataset
