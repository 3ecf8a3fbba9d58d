"""`lakegate demo`: builds the example lakehouse in a folder of its own, and walks through it."""
