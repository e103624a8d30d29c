# ExMLDS1 (Gupta et al., 2019) embeds documents by one SVD of the shifted positive pointwise mutual
# information (SPPMI) of the labels that they share.
defaults:
  - shared/regressed@_here_

_target_: xmtc_baselines.ExMLDS1
metric: cosine # the distance for finding the voting neighbours; the paper uses euclidean
shift: 1.0 # log(shift) is subtracted from the PMI; it corresponds to skip-gram's negatives
