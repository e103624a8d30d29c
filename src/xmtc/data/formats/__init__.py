"""These modules read data files: tables of records, and the field's own formats.

`readers` has the reader for each format's name, `source` turns a file into numbered lines of text,
and `blocks` has the types that readers take and return.
"""
