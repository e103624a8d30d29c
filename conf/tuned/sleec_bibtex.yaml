# @package model
label_neighbours: 250 # the authors' value
