"""Each file has one kind of check. It says which metrics it needs and how to judge them, and starts no job."""
