# @package model
metric: euclidean # a point better on validation
