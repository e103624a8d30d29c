# @package _global_
# Compare ExMLDS4, which learns its embedding and its regressor jointly, with AnnexML and SLEEC, as
# Gupta et al. (2019) do.
defaults:
  - override /paper: gupta2019

timed: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: delicious200k,wiki500k,amazon670k
      model: exmlds4,annexml,sleec
