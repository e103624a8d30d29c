"""This package holds the one interface behind which every model trains and ranks."""
