# @package _global_
# Train with 80% of the training labels hidden, as Gupta et al. (2019) do. As in their experiment,
# exmlds3 and leml_imc get the label co-occurrence counts from before any label was hidden. Add
# cooccurrence=train to count only the labels that remain.
defaults:
  - override /paper: gupta2019

missing_labels: 0.8
cooccurrence: complete

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: bibtex,eurlex4k,rcv1v2_subset
      model: exmlds3,sleec,leml,leml_imc
