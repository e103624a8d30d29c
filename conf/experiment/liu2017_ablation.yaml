# @package _global_
# Repeat Figure 2 of Liu et al. (2017), which turns CNN-Kim into XML-CNN one step at a time, on a
# small, a medium and a large label set.
defaults:
  - override /paper: liu2017

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: eurlex,wiki10_31k,amazon670k
      model: cnnkim
      ablation: none,v1,v2,v3
