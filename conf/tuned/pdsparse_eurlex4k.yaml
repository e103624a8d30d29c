# @package model
l1: 0.001 # the authors' value
