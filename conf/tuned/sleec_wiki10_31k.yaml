# @package model
label_neighbours: 50 # the authors' value
