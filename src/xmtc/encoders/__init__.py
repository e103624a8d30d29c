"""These modules find and run pretrained encoders, which turn a text into a vector."""
