"""Keeps users' text from becoming part of a Mermaid graph's syntax."""

import re

_LONGEST_LABEL = 80


def mermaid_label(text: str) -> str:
    """Mermaid reads Markdown and HTML in a label, so all but plain characters become its numeric entities."""
    return re.sub(r"[^\w./ -]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", text[:_LONGEST_LABEL])
