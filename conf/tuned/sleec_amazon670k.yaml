# @package model
label_neighbours: 25 # the authors' value
