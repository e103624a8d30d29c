# ExMLDS4 (Gupta et al., 2019) is AnnexML with the skip-gram loss.
# The paper has gamma 1 and negative_weight 20, with epochs and partition_epochs both 100.
defaults:
  - annexml

_target_: xmtc_baselines.ExMLDS4
gamma: 5.0 # factor by which the loss multiplies the cosines
negative_weight: 1.0 # weight of a negative's term in the loss; a positive's term weighs 1
