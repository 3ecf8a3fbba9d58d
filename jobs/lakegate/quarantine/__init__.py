"""The Delta tables that keep rejected rows, one for each governed table."""
