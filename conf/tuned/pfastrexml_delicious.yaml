# @package model
# Re-ranking is off. Any weight on the tail classifier lowers the validation precision, and the
# default alpha of 0.8 lowers it by 10 points.
alpha: 1.0
