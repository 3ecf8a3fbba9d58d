"""The parts of a pattern that match one character: literals, escapes and classes."""

import re
import sys
import unicodedata
from functools import cache
from typing import NamedTuple

from lakegate.interop.regex.dialects import ASCII_CLASSES, ECMA, JAVA, PYTHON, RegexDialect

ANYTHING = r"[\d\D]"

_CATEGORY = r"[pP]\{(?:L[lmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?|C[cfno]?)\}"
_SURROGATE_PAIR = r"(?i:u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2}))"
_NAMED = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\f": r"\f"}
# Only Python takes these for another case of an ASCII letter: two Turkish i's, the long s and the Kelvin sign.
_NEAR_ASCII = "\u0130\u0131\u017f\u212a"


class Shorthand(NamedTuple):
    """A set such as \\d, as it is written between brackets."""

    members: str
    is_negated: bool = False


class CharacterReader:
    """Advances through a pattern in the source dialect, and returns each part in the target dialect."""

    def __init__(self, pattern: str, source: RegexDialect, target: RegexDialect) -> None:
        self.pattern, self.source, self.target = pattern, source, target
        self.at = 0
        self.flags: set[str] = set()

    def take(self, wanted: str) -> re.Match[str] | None:
        if found := self.sees(wanted):
            self.at = found.end()
        return found

    def sees(self, wanted: str) -> re.Match[str] | None:
        return re.compile(wanted, re.DOTALL | re.ASCII).match(self.pattern, self.at)

    def refusal(self, what: str) -> ValueError:
        return ValueError(f"its pattern has {what}, which cannot be translated. Write the rule in Java's syntax")

    def shorthand(self, letter: str) -> Shorthand:
        members = (ASCII_CLASSES if "a" in self.flags else self.source.classes)[letter.lower()]
        return Shorthand(f"\\{letter}") if members == f"\\{letter.lower()}" else Shorthand(members, letter.isupper())

    def character(self) -> str:
        if self.take(r"\["):
            return self._class()
        one = self._member()
        if isinstance(one, Shorthand):
            is_one_escape = re.fullmatch(r"\\\w(\{\w+\})?", one.members) and not one.is_negated
            return one.members if is_one_escape else f"[{'^' * one.is_negated}{one.members}]"
        if others := self._other_cases([(one, one)]):
            return f"[{one}{others}]"
        return self._written(one, r"\^$.|?*+()[]{}")

    def _class(self) -> str:
        is_negated = bool(self.take(r"\^"))
        if self.source is ECMA and self.take(r"\]"):
            return ANYTHING if is_negated else r"[^\d\D]"
        members: list[tuple[str, str] | Shorthand] = []
        while not (members and self.take(r"\]")):
            members += self._range()
        written = "".join(map(self._written_member, members))
        others = self._other_cases([each for each in members if not isinstance(each, Shorthand)])
        if members[-1] == ("-", "-"):
            written, others = written.removesuffix(r"\-"), f"{others}-"
        return f"[{'^' * is_negated}{written}{others}]"

    def _range(self) -> list[tuple[str, str] | Shorthand]:
        first = self._class_member()
        if not self.take(r"-(?!\])"):
            return [first if isinstance(first, Shorthand) else (first, first)]
        last = self._class_member()
        if isinstance(first, str) and isinstance(last, str):
            if first > last:
                raise self.refusal("a range that runs backwards")
            return [(first, last)]
        if self.source is JAVA and (isinstance(first, str) or last == "-" or self.sees(r"-(?!\])")):
            raise self.refusal("a range that ends in a class")
        # As in [\w-.], the hyphen is then only itself.
        return [each if isinstance(each, Shorthand) else (each, each) for each in (first, "-", last)]

    def _class_member(self) -> str | Shorthand:
        # To Python and ECMA-262 these are plain characters, which whoever wrote [[:alpha:]] did not mean.
        if found := self.sees(r"\[|&&" if self.source is JAVA else r"\[:\w+:\]|&&\["):
            raise self.refusal(f"{found[0]} inside a class")
        return "\b" if self.source is not JAVA and self.take(r"\\b") else self._member()

    def _member(self) -> str | Shorthand:
        if not (found := self.take(r"\\(?=.)|[^\\]")):
            raise self.refusal("an open class or escape at its end")
        return self._escape() if found[0] == "\\" else found[0]

    def _escape(self) -> str | Shorthand:
        if found := self.take("[dswDSW]"):
            return self.shorthand(found[0])
        if self.target is JAVA and "i" not in self.flags and (found := self.take(_CATEGORY)):
            return Shorthand(f"\\{found[0]}")
        if self.source is not PYTHON and (found := self.take(_SURROGATE_PAIR)):
            return bytes.fromhex(found[1] + found[2]).decode("utf-16-be")
        if found := self.take(self.source.codes):
            return self._numbered(found)
        if self.source is PYTHON and (found := self.take(r"N\{([^}]+)\}")):
            return unicodedata.lookup(found[1])
        if found := self.take("c([A-Za-z])" if self.source is ECMA else "c([A-Z])"):
            return chr(ord(found[1]) % 32)
        letter = self.pattern[self.at]
        if letter.isascii() and letter.isalnum() and letter not in self.source.controls:
            raise self.refusal(f"\\{letter}")
        self.at += 1
        return self.source.controls.get(letter, letter)

    def _numbered(self, code: re.Match[str]) -> str:
        digits = code["octal"] or code["hex"].rstrip("}")
        if re.fullmatch("[0-9A-Fa-f]+", digits):
            number = int(digits, 8 if code["octal"] else 16)
            if number <= sys.maxunicode and not 0xD800 <= number <= 0xDFFF:
                return chr(number)
        raise self.refusal(f"\\{code[0]}")

    def _other_cases(self, ranges: list[tuple[str, str]]) -> str:
        """Ignoring case is spelt out: each dialect pairs other letters, and ECMA-262 5.1 has no inline flag."""
        if "i" not in self.flags or not ranges:
            return ""
        members = "".join(f"{re.escape(first)}-{re.escape(last)}" for first, last in ranges)
        scope = re.ASCII if self.source is JAVA or "a" in self.flags else re.UNICODE
        found = re.findall(f"(?-i:(?![{members}]))[{members}]", _cased_letters(), re.IGNORECASE | scope)
        runs: list[tuple[str, str]] = []
        for letter in found:
            if runs and ord(runs[-1][1]) + 1 == ord(letter):
                runs[-1] = (runs[-1][0], letter)
            elif self.source is PYTHON or letter not in _NEAR_ASCII:
                runs.append((letter, letter))
        return "".join(map(self._written_member, runs))

    def _written_member(self, member: tuple[str, str] | Shorthand) -> str:
        if not isinstance(member, Shorthand):
            special = r"\^-[]&" if self.target is JAVA else r"\^-[]"
            return "-".join(self._written(end, special) for end in dict.fromkeys(member))
        if member.is_negated and self.target is not JAVA:
            raise self.refusal("a negated set inside a class")
        return f"[^{member.members}]" if member.is_negated else member.members

    def _written(self, character: str, special: str) -> str:
        number = ord(character)
        if character in special:
            return f"\\{character}"
        is_legible = character.isprintable() and character not in _NEAR_ASCII
        if is_legible or number > (0xFFFF if self.target is JAVA else 0xFF):
            return character
        return _NAMED.get(character) or (f"\\x{number:02x}" if number <= 0xFF else f"\\u{number:04x}")


@cache
def _cased_letters() -> str:
    return "".join(letter for letter in map(chr, range(0x20000)) if letter.lower() != letter.upper())
