"""This package runs jobs and sweeps. It is the only one that uses Hydra or logs to W&B."""
