"""Finds the tables, columns and measures that a DAX expression names. Nothing else in it affects lineage."""

import re
from typing import NamedTuple

from lakegate.scanner.items.located_json import UnreadableItem
from lakegate.scanner.limits import MAX_FORMULA_LENGTH, MAX_NESTING
from lakegate.scanner.located_text import LocatedText

_FIELD = r"\[(?:[^\]\n]++|\]\])*+\]"
_TOKEN = re.compile(
    rf"""
      "(?:[^"]++|"")*+" | (?://|--)[^\n]*+ | /\*.*?\*/ | \.{_FIELD}
    | (?P<table>'(?:[^'\n]++|'')*+'|\w[\w.]*+) (?:\s*+(?P<qualified>{_FIELD}))?
    | (?P<field>{_FIELD})
    | (?P<opening>[({{]) | (?P<closing>[)}}])
    | (?P<unclosed>["'\[]|/\*)
    """,
    re.VERBOSE | re.DOTALL,
)
_CALL = re.compile(r"\s*+\(")


class DaxName(NamedTuple):
    """`Sales[Amount]`, `[Amount]` or `Sales`. A word may also turn out to be a keyword or a variable."""

    table: str
    field: str = ""
    is_call: bool = False


def names_in(dax: LocatedText) -> list[DaxName]:
    """Raises `UnreadableItem`."""

    def unreadable(reason: str, position: int) -> UnreadableItem:
        return UnreadableItem(reason, dax.locate(dax.count("\n", 0, position)).line)

    if len(dax) > MAX_FORMULA_LENGTH:
        raise unreadable(f"the DAX is longer than {MAX_FORMULA_LENGTH:,} characters", 0)
    names: dict[DaxName, None] = {}
    opened: list[re.Match[str]] = []
    for token in _TOKEN.finditer(dax):
        if token["unclosed"]:
            raise unreadable("could not parse the DAX: a text, a name or a comment is not closed", token.start())
        if token["opening"]:
            opened.append(token)
            if len(opened) > MAX_NESTING:
                raise unreadable(f"the DAX is nested more than {MAX_NESTING} deep", token.start())
        elif token["closing"] and not (opened and opened.pop()[0] + token[0] in ("()", "{}")):
            raise unreadable("could not parse the DAX: a bracket closes nothing", token.start())
        elif token["table"] or token["field"]:
            table, field = token["table"] or "", token["qualified"] or token["field"] or ""
            table = table[1:-1].replace("''", "'") if table.startswith("'") else table
            is_call = not field and bool(_CALL.match(dax, token.end()))
            names[DaxName(table, field[1:-1].replace("]]", "]"), is_call)] = None
    if opened:
        raise unreadable("could not parse the DAX: a bracket is not closed", opened[-1].start())
    return list(names)
