# @package model
metric: euclidean # scored one point higher than cosine on the validation set
