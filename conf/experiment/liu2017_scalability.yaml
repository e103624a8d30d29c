# @package _global_
# Repeat Figure 3 of Liu et al. (2017), which shows how training time grows with the labels. Each
# job keeps a share of the labels, and the documents that have at least one of them.
defaults:
  - override /paper: liu2017

timed: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: wiki500k
      label_fraction: 0.01,0.05,0.1,0.25,1
      model: fastxml,sleec,pdsparse,fasttext,bowcnn,cnnkim,xmlcnn
