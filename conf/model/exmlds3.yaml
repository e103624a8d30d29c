# ExMLDS3 (Gupta et al., 2019) embeds documents and labels together, using label co-occurrence.
defaults:
  - exmlds1

_target_: xmtc_baselines.ExMLDS3
uses: [cooccurrence]
mu_labels: 1.0 # weight of the co-occurrence of two labels
mu_documents: 1.0 # weight of the number of labels that two documents share
# The weight of the link between a document and each of its labels. These links are far fewer than
# the other entries, so with a weight of 1 the labels' embeddings would hardly fit the documents'.
mu_between: 300.0

search:
  mu_between: { low: 10.0, high: 1000.0, log: true }
