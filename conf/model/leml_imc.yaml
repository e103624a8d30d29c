# LEML-IMC is LEML with label features, which are computed from label co-occurrence.
defaults:
  - leml

_target_: xmtc_baselines.LEMLIMC
uses: [cooccurrence]
label_features: 256 # leading singular vectors of the co-occurrence matrix that are computed
