"""These are the building blocks of the networks, in plain PyTorch without Lightning."""
