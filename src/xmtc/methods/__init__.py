"""This package holds `Method`, the interface through which every model trains and ranks."""
