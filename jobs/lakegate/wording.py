"""Phrases that many messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is close."""
    spellings: dict[str, list[str]] = {}
    for choice in choices:
        # People leave out the first parts of a name: `orders` for `silver.orders`.
        ending = choice.lower().split(".")[-1 - word.count(".") :]
        spellings.setdefault(".".join(ending), []).append(choice)
        if len(ending) <= choice.count("."):
            spellings.setdefault(choice.lower(), []).append(choice)
    close = get_close_matches(word.lower()[:200], spellings, n=1, cutoff=0.65)
    return f" Did you mean {listed(sorted(set(spellings[close[0]])), 'or', most=3)}?" if close else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[str], joiner: str = "and", most: int = 8) -> str:
    """`a, b and c`, or `a, b and 5 more` past `most` words."""
    rest = iter(words)
    shown = list(islice(rest, most))
    if hidden := sum(1 for _ in rest):
        shown.append(f"{hidden:,} more")
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else "".join(shown)
