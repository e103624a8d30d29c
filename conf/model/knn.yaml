_target_: xmtc_baselines.KNN
neighbours: 100
sharpness: 8.0 # a vote weighs exp(sharpness x cosine)

search:
  neighbours: { low: 5, high: 200, log: true }
  sharpness: { low: 0.0, high: 30.0 }
