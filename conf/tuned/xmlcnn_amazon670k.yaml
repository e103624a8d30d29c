# @package model
filters: 32 # Liu et al., section 4.6
