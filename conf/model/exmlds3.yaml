# ExMLDS3 (Gupta et al., 2019) embeds documents and labels together, using label co-occurrence.
defaults:
  - exmlds1

_target_: xmtc_baselines.ExMLDS3
uses: [cooccurrence]
mu_labels: 1.0 # weight of the co-occurrence of two labels
mu_documents: 1.0 # weight of the number of labels that two documents share
# The weight of the link between a document and each of its labels. Where some labels are frequent,
# these links are far fewer than the other entries, and a weight of 1 leaves them little effect.
mu_between: 300.0
