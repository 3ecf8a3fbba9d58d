"""Keeps users' text from becoming markup, a mention, a terminal escape or a CI logging command."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")
_MARKUP = re.compile(r"[\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_])")
# A zero-width space breaks what GitHub and Azure DevOps would turn into a mention, a reference or a link.
_AUTOLINK = re.compile(r"(?<=[@#])(?=\S)|(?<=:)(?=//)|(?<=www)(?=\.)", re.IGNORECASE)


def one_line(text: str) -> str:
    """For a terminal or a CI log: one line, with no control character and no logging command."""
    line = _CONTROL.sub(" ", text)
    return re.sub(r"^(\s*:):", r"\1 :", re.sub(r"##(?=(vso)?\[)", "## ", line, flags=re.IGNORECASE))


def markdown_text(text: str) -> str:
    """For the middle of a line of Markdown, a table's cell included."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text))
    return _AUTOLINK.sub("\u200b", escaped).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
