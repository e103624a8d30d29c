# @package _global_
# Liu et al. (2017), Tables 2 to 4.
experiment:
  threads: { fastxml: 1, sleec: 1, pdsparse: 1, fasttext: 1 } # as the paper timed them
threads: ${oc.select:experiment.threads.${model.name},null}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: rcv1,eurlex,amazoncat13k,amazon670k,wiki10_31k,wiki500k
      model: fastxml,sleec,pdsparse,fasttext,bowcnn,cnnkim,xmlcnn
