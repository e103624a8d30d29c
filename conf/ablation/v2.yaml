# The second step from CNN-Kim to XML-CNN adds the hidden bottleneck to v1.
defaults:
  - v1

settings:
  hidden: 512
