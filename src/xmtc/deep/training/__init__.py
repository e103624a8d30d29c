"""These modules train a network with Lightning."""
