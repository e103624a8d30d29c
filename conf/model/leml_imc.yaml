# LEML with label features from co-occurrence.
defaults:
  - leml

_target_: xmtc_baselines.LEMLIMC
uses: [cooccurrence]
label_features: 256
