# @package _global_
# Repeat Tables 2 to 4 of Liu et al. (2017), which compare seven methods on six datasets.
experiment:
  # The paper timed these methods on one thread.
  threads: { fastxml: 1, sleec: 1, pdsparse: 1, fasttext: 1 }
threads: ${oc.select:experiment.threads.${model.name},null}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: rcv1,eurlex,amazoncat13k,amazon670k,wiki10_31k,wiki500k
      model: fastxml,sleec,pdsparse,fasttext,bowcnn,cnnkim,xmlcnn
