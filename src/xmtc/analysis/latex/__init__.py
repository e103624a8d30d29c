"""This package writes tables and figures as LaTeX that fits a paper's page."""
