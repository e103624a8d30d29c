# @package model
cost: 1.0 # On validation it is level with 2, and half a point of P@1 above the default.
