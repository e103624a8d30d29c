# The first step from CNN-Kim to XML-CNN replaces the softmax with binary cross-entropy.
settings:
  loss: bce
