# @package model
averaging: 0 # weight averaging is off, because it needs a second copy of the large output layer
