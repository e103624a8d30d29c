# @package _global_
# Gupta et al. (2019): learning with 80% of the training labels hidden. As there, exmlds3 and
# leml_imc are told how often the complete labels occur together; cooccurrence=train withholds that.
val_fraction: 0
missing_labels: 0.8
cooccurrence: complete

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: bibtex,eurlex4k,rcv1v2_subset
      model: exmlds3,sleec,leml,leml_imc
