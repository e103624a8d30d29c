_target_: xmtc.deep.DualEncoder
uses: [trainer, encoder]
lr: 0.001
