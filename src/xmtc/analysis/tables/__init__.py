"""These modules build the report's tables."""
