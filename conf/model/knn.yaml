_target_: xmtc_baselines.KNN
neighbours: 100
sharpness: 8.0 # a vote weighs exp(sharpness x cosine)
