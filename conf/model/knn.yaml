# The training documents that are nearest by cosine vote on a document's labels.
_target_: xmtc_baselines.KNN
neighbours: 100 # nearest training documents that vote
sharpness: 8.0 # a vote has the weight exp(sharpness * cosine); 0: all weigh the same
# More training documents than this are searched approximately, by FAISS, if their features are dense,
# as an encoder's vectors are. null always searches exactly.
exact_limit: 100000

search:
  neighbours: { low: 5, high: 200, log: true }
  sharpness: { low: 0.0, high: 30.0 }
