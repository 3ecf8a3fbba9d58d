"""One file for each metric that a monitor watches. Each says how it is judged, and what it learns from a day."""
