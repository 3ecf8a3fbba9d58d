"""The example estate, built and walked through in a folder of its own."""
