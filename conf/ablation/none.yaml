# The model's settings stay as they are.
settings: {}
