_target_: xmtc_baselines.Popularity
