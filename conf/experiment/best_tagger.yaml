# @package _global_
# Train the most accurate tagger on your own records. Add dataset.train=FILE export=FOLDER.
defaults:
  - override /model: ensemble
  - override /dataset: custom

refit: true
calibrate: true
baseline: label_tree
dataset:
  # No test set is held out, so the final model trains on every tagged record. The validation
  # scores say how good it is.
  test_fraction: 0
  split_by: record # A record keeps its side when the file grows.
