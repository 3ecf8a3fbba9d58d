"""Strings that remember where they were typed, so that SQL in Python is reported at its own lines."""

from collections.abc import Sequence

from lakegate.scanner.limits import MAX_TEXT_LENGTH, LimitReached
from lakegate.scanner.model import SourceLine


class LocatedText(str):
    __slots__ = ("file", "lines")
    file: str
    lines: Sequence[int]
    """The line number in the file for each line of the string. The last one applies to any further lines."""

    def locate(self, line: int) -> SourceLine:
        """Returns the location of a line of the string, counted from 0."""
        lines = self.lines
        return SourceLine(self.file, lines[line if line < len(lines) else -1])


def typed_at(text: str, file: str, lines: Sequence[int]) -> LocatedText:
    made = LocatedText(text)
    made.file, made.lines = file, lines
    return made


def located(text: str, at: SourceLine) -> LocatedText:
    """Gives a string a location, unless it has its own line numbers already."""
    return text if isinstance(text, LocatedText) else typed_at(text, at.file, (at.line,))


def check_length(length: int) -> None:
    if length > MAX_TEXT_LENGTH:
        raise LimitReached(f"a string grows past {MAX_TEXT_LENGTH:,} characters")


def concatenated(pieces: Sequence[str]) -> str:
    check_length(sum(map(len, pieces)))
    whole = "".join(pieces)
    first = next((piece for piece in pieces if isinstance(piece, LocatedText)), None)
    if first is None:
        return whole
    lines = [first.lines[0]]
    for piece in pieces:
        breaks = piece.count("\n")
        if isinstance(piece, LocatedText) and piece.file == first.file:
            lines += piece.lines[1 : breaks + 1]
            breaks -= len(piece.lines[1 : breaks + 1])
        lines += lines[-1:] * breaks
    return typed_at(whole, first.file, lines)


def edited(original: str, changed: str, lines_cut: int = 0) -> str:
    """Returns `changed` with the line numbers of the string that it was made from."""
    if not isinstance(original, LocatedText):
        return changed
    return typed_at(changed, original.file, original.lines[lines_cut:] or original.lines[-1:])
