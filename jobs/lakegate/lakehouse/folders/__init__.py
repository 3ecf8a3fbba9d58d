"""A `Files/` folder of CSV, JSON or Parquet files, read as one table in its contract's types."""
