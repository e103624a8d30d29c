"""This package holds all that prediction needs. It never imports a training library."""
