# @package _global_
# Liu et al. (2017), Figure 3: training time on a share of the labels, with their documents.
experiment:
  threads: { fastxml: 1, sleec: 1, pdsparse: 1, fasttext: 1 } # as the paper timed them
threads: ${oc.select:experiment.threads.${model.name},null}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: wiki500k
      label_fraction: 0.01,0.05,0.1,0.25,1
      model: fastxml,sleec,pdsparse,fasttext,bowcnn,cnnkim,xmlcnn
