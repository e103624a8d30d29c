# ExMLDS3 (Gupta et al., 2019) embeds documents and labels together, using label co-occurrence.
defaults:
  - exmlds1

_target_: xmtc_baselines.ExMLDS3
uses: [cooccurrence]
mu_labels: 1.0 # weight of the co-occurrence of two labels
mu_documents: 1.0 # weight of the number of labels that two documents share
mu_between: 1.0 # weight of the link between a document and each of its labels
