"""Expectation suites of Great Expectations 0.18 and 1.x."""
