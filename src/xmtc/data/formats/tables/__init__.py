"""These modules read tables of records: CSV, Excel, Parquet and JSON."""
