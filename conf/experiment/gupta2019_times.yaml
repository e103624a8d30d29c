# @package _global_
# Compare the training times of ExMLDS1, ExMLDS2 and SLEEC, as Gupta et al. (2019) do.
defaults:
  - override /paper: gupta2019

timed: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: bibtex,delicious,eurlex4k,mediamill,delicious200k
      model: exmlds1,exmlds2,sleec
