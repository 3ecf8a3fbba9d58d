"""Change feeds: batches whose rows update and delete keys, in the modes merge and scd2."""
