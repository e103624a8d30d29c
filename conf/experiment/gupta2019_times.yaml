# @package _global_
# Gupta et al. (2019): the training times of ExMLDS1, ExMLDS2 and SLEEC.
val_fraction: 0

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: bibtex,delicious,eurlex4k,mediamill,delicious200k
      model: exmlds1,exmlds2,sleec
