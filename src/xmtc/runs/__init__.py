"""Jobs and sweeps: the edge of the package, where Hydra and W&B live."""
