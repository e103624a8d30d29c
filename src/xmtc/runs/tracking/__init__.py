"""These modules log jobs to Weights & Biases."""
