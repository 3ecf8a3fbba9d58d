"""The write modes, one in each file."""
