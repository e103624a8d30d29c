# @package _global_
# Gupta et al. (2019): embedding and regressor learned jointly.
val_fraction: 0

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: delicious200k,wiki500k,amazon670k
      model: exmlds4,annexml,sleec
