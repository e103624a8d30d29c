# This baseline gives every document the labels that are most frequent in the training set.
_target_: xmtc_baselines.Popularity
