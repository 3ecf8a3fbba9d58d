"""An abstract interpreter for Python, which evaluates syntax trees as far as values are known. No code is run."""
