# The last step from CNN-Kim adds dynamic max pooling (in chunks) to v2. The result is XML-CNN.
# With paper=liu2017 it is the paper's, and otherwise it has the defaults of cnnkim.
defaults:
  - v2

settings:
  chunks: 2
