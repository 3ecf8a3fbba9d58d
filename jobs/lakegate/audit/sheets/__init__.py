"""The CSV files of an evidence folder, a function each."""
