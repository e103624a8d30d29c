"""These modules decide where a job runs, and start its process."""
