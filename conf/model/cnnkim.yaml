defaults:
  - xmlcnn

_target_: xmtc.deep.CNNKim
ablations: [v1, v2, v3]

chunks: 1
hidden: null
loss: softmax
