# @package model
label_neighbours: 300 # the authors' value
