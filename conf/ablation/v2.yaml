# v1 with the hidden bottleneck.
defaults:
  - v1

settings:
  hidden: 512
