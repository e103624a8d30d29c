# CNN-Kim with binary cross-entropy.
settings:
  loss: bce
