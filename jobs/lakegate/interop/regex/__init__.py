"""Translates regular expressions between Java's dialect, which Spark runs, and those of Python and ECMA-262.

Each function returns a pattern that matches the same values, or raises ValueError with the reason that it cannot.
"""

import re
import warnings
from contextlib import suppress

from lakegate.interop.regex.dialects import ECMA, JAVA, PYTHON
from lakegate.interop.regex.translator import refers_back, translated


def from_python(pattern: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        # Great Expectations hands a regex to Spark as it is, so one that only Java can read was written for Java.
        with suppress(ValueError):
            translated(pattern, JAVA, JAVA)
            return pattern
        raise ValueError(f"its pattern is not one that Python reads: {error}") from None
    return translated(pattern, PYTHON, JAVA)


def from_python_list(patterns: list[str], are_joined: bool) -> list[str]:
    """For `match_on: any`, Great Expectations joins them with |, which gives the later groups other numbers."""
    translations = [from_python(pattern) for pattern in patterns]
    if are_joined and any(map(refers_back, translations[1:])):
        raise ValueError("on Spark, only the first pattern of its list can refer to a group")
    return translations


def from_ecma(pattern: str) -> str:
    return translated(pattern, ECMA, JAVA)


def to_ecma(pattern: str) -> str:
    return translated(pattern, JAVA, ECMA)
