# @package model
label_neighbours: 500 # the authors' value
