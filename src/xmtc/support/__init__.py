"""These modules serve every layer, and know nothing of data or models."""
