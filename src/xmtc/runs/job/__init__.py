"""These modules run inside a job's own process."""
