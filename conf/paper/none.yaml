# @package _global_
# No paper sets any value.
