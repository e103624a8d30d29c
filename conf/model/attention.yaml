defaults:
  - shared/network@_here_

_target_: xmtc.deep.Attention
uses: [trainer, embeddings]
patience: 2
lr: 0.003
