"""An experiment suite for extreme multi-label text classification."""
