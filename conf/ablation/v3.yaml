# v2 with dynamic pooling, which makes it XML-CNN.
defaults:
  - v2

settings:
  chunks: 2
