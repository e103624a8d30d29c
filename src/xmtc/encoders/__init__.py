"""These modules find and run pretrained transformers that turn a text into a vector."""
