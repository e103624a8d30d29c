# Gupta et al. (2019): documents and labels embedded together.
defaults:
  - exmlds1

_target_: xmtc_baselines.ExMLDS3
uses: [cooccurrence]
mu_labels: 1.0 # weight of label co-occurrence
mu_documents: 1.0 # of the labels that two documents share
mu_between: 1.0 # of a document having a label
