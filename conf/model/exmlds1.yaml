# Gupta et al. (2019): one SVD of the SPPMI matrix.
defaults:
  - shared/regressed@_here_

_target_: xmtc_baselines.ExMLDS1
metric: cosine # of the vote; the paper has euclidean
shift: 1.0 # of the PMI, as a number of negatives
