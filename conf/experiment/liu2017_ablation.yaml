# @package _global_
# Liu et al. (2017), Figure 2: from CNN-Kim to XML-CNN, on a small, a medium and a large label set.

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: eurlex,wiki10_31k,amazon670k
      model: cnnkim
      ablation: none,v1,v2,v3
