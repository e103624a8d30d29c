# The label-text benchmarks of the Extreme Classification Repository share these settings.
terms: Not checked; see the Extreme Classification Repository before passing it on.
filter: auto
label_fields: [target_ind]
markup: html # The texts have HTML entities.
merge_rows: false # Different items may have the same title.
forms:
  raw: # the repository's JSON Lines, unpacked
    train: trn.json.gz
    test: tst.json.gz
    label_texts: lbl.json.gz
  converted: # one text on each line, as Renee and DEXML read them
    train: trn_X.txt
    test: tst_X.txt
    train_labels: trn_X_Y.txt
    test_labels: tst_X_Y.txt
    label_texts: Y.txt
    format: text
    text_fields: []
    label_fields: []
