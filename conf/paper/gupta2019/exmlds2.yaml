defaults:
  - _self_
  - optional /tuned@_here_: sleec_${dataset} # as many label neighbours as SLEEC has
  - optional /paper/gupta2019/large@_here_: exmlds2_${dataset}

metric: euclidean # as in SLEEC
negatives: 15 # for the small datasets; large/ has 2 for the three large ones
epochs: 35 # for the small datasets; large/ has 5 for the three large ones
rate: 0.025 # the default of word2vec, which the authors ran
