# @package _global_
# These are the settings of Liu et al. (2017). The folder liu2017 has those of each method. A comment
# gives the paper's section for a value, or says that the value is ours.
defaults:
  - override /embeddings@_global_.embeddings: glove # 4.6: GloVe with 300 dimensions

val_fraction: 0.25 # 4.1
vocabulary:
  # 4.1: all methods share one vocabulary. The paper takes it, and the TF-IDF, from the Extreme
  # Classification Repository. We make both from the training texts, with room for its largest.
  max_words: 2381304
tune:
  # 4.6: the values that the paper does not fix are chosen on validation. The number of trials is
  # ours, and so are the ranges. A null under `search` keeps a value that the paper fixes out of it.
  trials: 8
  required: false

experiment:
  threads: { fastxml: 1, sleec: 1, pdsparse: 1, fasttext: 1 } # 4.5
threads: ${oc.select:experiment.threads.${model.name},null}
