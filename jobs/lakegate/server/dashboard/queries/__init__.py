"""The data that the dashboard shows, and the rules for a table's health. It needs neither Spark nor HTTP."""
