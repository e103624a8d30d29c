# @package _global_
# The most accurate tagger for your own records: add dataset.train=FILE export=FOLDER.
defaults:
  - override /model: ensemble
  - override /dataset: custom

refit: true
calibrate: true
dataset:
  test_fraction: 0 # every tagged record trains; validation tells how good the model is
