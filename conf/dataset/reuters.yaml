about: Reuters-21578 news by topic (ModApte)
terms: Research use only. Labelled by staff of Reuters and Carnegie Group.
origin: >-
  These files cannot be downloaded. They are the ModApte split of Reuters-21578, Distribution 1.0,
  with the 90 topics that occur in both the training and the test set, converted from SGML to
  id<TAB>labels<TAB>text.
train: train.txt.bz2
test: test.txt.bz2
published: { train: 7770, test: 3019, labels: 90 }
