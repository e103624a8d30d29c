# @package model
metric: euclidean # scores higher than cosine on the validation set
