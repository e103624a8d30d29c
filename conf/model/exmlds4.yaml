# Gupta et al. (2019): AnnexML with the skip-gram loss.
defaults:
  - annexml

_target_: xmtc_baselines.ExMLDS4
gamma: 5.0 # the paper has 1, with negative_weight 20 and 100 epochs of both kinds
negative_weight: 1.0
