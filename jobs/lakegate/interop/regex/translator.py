"""The structure of a pattern: its groups, repeats, anchors and flags. A translation has no flags of its own."""

import re

from lakegate.interop.regex.characters import ANYTHING, CharacterReader
from lakegate.interop.regex.dialects import ECMA, JAVA, PYTHON, RegexDialect

_MOST_LEVELS = 50
_MOST_REPEATS = 2**31 - 1
_REPEAT = r"(?:[*+?]|\{(?=[0-9,])(?P<least>[0-9]*)(?:,(?P<most>[0-9]*))?\})(?P<manner>[?+]?)"
_LOOKS_BEHIND = ("(?<=", "(?<!")
_LOOKS_AROUND = ("(?=", "(?!", *_LOOKS_BEHIND)
# Java looks behind by UTF-16 units, and so sees half of an emoji, unless the pattern itself holds such a character.
_WHOLE_CHARACTERS = "\U00010000{0}"


def translated(pattern: str, source: RegexDialect, target: RegexDialect) -> str:
    return _Translation(pattern, source, target).whole()


def refers_back(translation: str) -> bool:
    return re.search(r"\(\?:\\[1-9]", translation) is not None


class _Translation(CharacterReader):
    def __init__(self, pattern: str, source: RegexDialect, target: RegexDialect) -> None:
        super().__init__(pattern, source, target)
        self._open: list[str] = []
        self._group_names: list[str | None] = []
        self._matched: set[int] = set()
        """The groups that are sure to have matched by here. The dialects differ on a reference to any other."""
        self._looks_behind = False

    def whole(self) -> str:
        self._skip_comments()
        while found := self.take(r"\(\?([a-zA-Z]+)\)"):
            self._set_flags(found[1], "")
            self._skip_comments()
        text = self._alternatives()
        if self.at < len(self.pattern):
            raise self.refusal("a ) that closes nothing")
        return text + _WHOLE_CHARACTERS * self._looks_behind

    def _alternatives(self) -> str:
        before, branches = set(self._matched), [self._sequence()]
        while self.take(r"\|"):
            self._matched = set(before)
            branches.append(self._sequence())
        if len(branches) > 1:
            self._matched = before
        return "|".join(branches)

    def _sequence(self) -> str:
        text = ""
        self._skip_comments()
        while not self.sees(r"[|)]|\Z"):
            before = set(self._matched)
            anchor = self._anchor()
            atom = anchor or self._atom()
            self._skip_comments()
            if repeat := self.take(_REPEAT):
                if anchor or atom.startswith(_LOOKS_AROUND):
                    raise self.refusal("a repeat of what has no length")
                atom += self._repeat(repeat, is_group=atom.startswith("("))
                self._matched = before
            text += atom
            self._skip_comments()
        return text

    def _skip_comments(self) -> None:
        if self.source is PYTHON:
            comment = r"\(\?#(?:\\.|[^)\\])*\)"
            self.take(rf"(?:{comment}|\s|#(?:\\.|[^\n\\])*)*" if "x" in self.flags else f"(?:{comment})*")

    def _repeat(self, repeat: re.Match[str], is_group: bool) -> str:
        least, most = repeat["least"], repeat["most"]
        is_endless = repeat[0][0] in "*+" or most == ""
        if self._is_behind() and (is_endless or is_group):
            raise self.refusal("a lookbehind whose length Java cannot tell")
        counts = [float(count) for count in (least, most) if count]
        if (
            (least == "" and self.source is not PYTHON)
            or (repeat["manner"] == "+" and ECMA in (self.source, self.target))
            or counts != sorted(counts)
            or any(count > _MOST_REPEATS for count in counts)
        ):
            raise self.refusal(f"the repeat {repeat[0]}")
        return repeat[0].replace("{,", "{0,")

    def _anchor(self) -> str | None:
        if self.source is ECMA and (variable := self.sees(r"\$\{[^{}]+\}")):
            raise self.refusal(f"the variable {variable[0]}")
        if not (found := self.take(r"[$^]|\\[AzZbB]")):
            return None
        end = r"\z" if self.target is JAVA else "$"
        match found[0]:
            case "^" if "m" in self.flags:
                return f"(?<![^{self.source.line_ends}])"
            case "$" if "m" in self.flags:
                return f"(?![^{self.source.line_ends}])"
            case "^" | r"\A":
                return "^"
            case r"\z":
                return end
            case r"\Z" if self.source is PYTHON:
                return end
            case "$" | r"\Z" if self.source is not ECMA:
                # RE2 has no lookahead, and at the very end none is needed.
                rest = self.source.last_line_end + end
                return rest if self.at == len(self.pattern) else f"(?={rest})"
            case "$":
                return end
            case r"\b" | r"\B" if self.source is not JAVA:
                return self._boundary(found[0] == r"\b")
        raise self.refusal(found[0])

    def _boundary(self, is_wanted: bool) -> str:
        """Java's own \\b agrees with no \\w before version 19, and with the ASCII one since."""
        word = f"[{self.shorthand('w').members}]"
        self._looks_behind |= word != r"[\w]"
        after_word, after_other = "!=" if is_wanted else "=!"
        return f"(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))"

    def _atom(self) -> str:
        if found := self.take(rf"\\({self.source.group_number})"):
            return self._reference(int(found[1]))
        if found := self.take(r"\\k<([^>]+)>") or self.take(r"\(\?P=([^)]+)\)"):
            return self._reference(self._group_names.index(found[1]) + 1 if found[1] in self._group_names else 0)
        if self.take(r"\("):
            return self._group()
        if self.take(r"\."):
            return ANYTHING if "s" in self.flags else f"[^{self.source.line_ends}]"
        if found := self.sees(_REPEAT) or (self.sees(r"\{") if self.source is JAVA else None):
            raise self.refusal(f"{found[0]} with nothing to repeat")
        return self.character()

    def _reference(self, number: int) -> str:
        if number not in self._matched:
            raise self.refusal("a reference to a group that is repeated, or may not have matched")
        if "i" in self.flags or self._is_behind():
            raise self.refusal("a reference that ignores case, or is in a lookbehind")
        # The brackets keep it apart from a digit that follows.
        return f"(?:\\{number})"

    def _group(self) -> str:
        if len(self._open) == _MOST_LEVELS:
            raise self.refusal(f"more than {_MOST_LEVELS} levels of groups")
        flags, before = set(self.flags), set(self._matched)
        self._open.append(self._opening())
        number = len(self._group_names)
        inside = self._alternatives()
        if not self.take(r"\)"):
            raise self.refusal("a ( that is never closed")
        self.flags, opening = flags, self._open.pop()
        if opening == "(":
            self._matched.add(number)
        elif opening in _LOOKS_AROUND:
            self._matched = before
        return f"{opening}{inside})"

    def _opening(self) -> str:
        # A name changes nothing that is matched, and Java refuses one with an underscore.
        names = r"\?<([A-Za-z][A-Za-z0-9]*)>" if self.source is JAVA else r"\?P?<([^=!>][^>]*)>"
        if found := self.take(rf"{names}|(?!\?)"):
            self._group_names.append(found[1])
            return "("
        if found := self.take(r"\?([a-zA-Z]*)(?:-([a-zA-Z]+))?:"):
            self._set_flags(found[1], found[2] or "")
            return "(?:"
        if self.target is JAVA and (found := self.take(r"\?<[=!]")):
            self._looks_behind = True
            return f"({found[0]}"
        if found := self.take(r"\?[=!]" if ECMA in (self.source, self.target) else r"\?[=!>]"):
            return f"({found[0]}"
        raise self.refusal(f"a group that starts with ({self.pattern[self.at : self.at + 2]}")

    def _set_flags(self, on: str, off: str) -> None:
        if unknown := [flag for flag in on + off if flag not in self.source.flags]:
            raise self.refusal(f"the flag {unknown[0]}")
        self.flags = (self.flags | set(on)) - set(off) - ({"a"} if "u" in on else set())

    def _is_behind(self) -> bool:
        return any(opening in _LOOKS_BEHIND for opening in self._open)
