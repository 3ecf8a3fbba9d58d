"""Reads Power Query's language, M, which dataflows and semantic models share, into the scanner's logical plans."""
