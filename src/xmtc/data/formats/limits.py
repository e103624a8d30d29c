"""These are the size limits past which a file is refused.

They keep a damaged file from exhausting the machine. For comparison, Wiki-500K has 2.6 million
documents, 2.4 million features and 0.5 million labels.
"""

LINE_BYTES = 64 << 20
UNPACKED_BYTES = 128 << 30
ROWS = 200_000_000
FEATURES = 50_000_000
LABELS = 10_000_000
