_target_: xmtc.deep.DualEncoder
uses: [trainer, encoder]
