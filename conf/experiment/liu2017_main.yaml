# @package _global_
# Repeat Tables 2 to 4 of Liu et al. (2017), which compare seven methods on six datasets.
defaults:
  - override /paper: liu2017

timed: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: rcv1,eurlex,amazoncat13k,amazon670k,wiki10_31k,wiki500k
      model: fastxml,sleec,pdsparse,fasttext,bowcnn,cnnkim,xmlcnn
