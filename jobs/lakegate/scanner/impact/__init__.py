"""`lakegate impact`: what a table or a column feeds, and where it comes from."""
