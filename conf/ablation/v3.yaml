# The last step from CNN-Kim adds dynamic max pooling (in chunks) to v2. The result is XML-CNN.
defaults:
  - v2

settings:
  chunks: 2
