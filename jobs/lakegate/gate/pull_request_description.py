"""Parses a pull request's description, which is untrusted text, into tables, a scope mode and overrides."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from msgspec import Struct

from lakegate.contracts import ScopeMode
from lakegate.errors import UsageError
from lakegate.guids import GUID
from lakegate.results import Finding, Severity
from lakegate.results.gate_output import OVERRIDE_KEYS
from lakegate.wording import did_you_mean, listed

MAX_LENGTH = 262_144
_MAX_LINE_LENGTH = 2_000

# References and images can be made very slow to parse. Without emphasis, the underscores in a name are its own.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable(["reference", "inline"])
_INLINE = MarkdownIt("commonmark", {"html": False}).disable(["emphasis", "image"])
_MARKUP = re.compile(r"[`\\\[<&]")

_TIGHT_HEADING = re.compile(r"#{2,6}(?=[^\s#])")
_TIGHT_BULLET = re.compile(r"[-*•–](?![-*])\s*")  # noqa: RUF001
_BOX = re.compile(r"\[\s*([xX✓✔☑✅]?)\ufe0f?\s*\]\s*")
_TABLES_HEADING = re.compile(r"affected tables?|tables? affected")
_MODE_HEADING = re.compile(r"(validation )?scope mode")
_LABEL = re.compile(r"\*\*.*\*\*|.*:")
_DOTTED_NAME = re.compile(r"\w+(\.\w+)+")
# A folder's name and a remark may hold these too, so they separate only where a table's name follows.
_JOINER = re.compile(r"(?:\s\([^()]*\))?(?:[,;]\s?|,?\s(?:and|&)\s)(?=\w+\.\w)")
# Beyond ASCII, letters such as the dotless i match in any case, yet are not the same once in lower case.
_MODE = re.compile(r"(?a:affected[-_ ]only|upstream|downstream|full[-_ ]lineage)(?![-\w])", re.IGNORECASE)
_OVERRIDE = re.compile(rf"((?a:{'|'.join(OVERRIDE_KEYS)}))\s*[:=]\s*(.*)", re.IGNORECASE)
_REMARK = re.compile(r"\s[-–—#(]|:\s")  # noqa: RUF001
_PLACEHOLDER = re.compile(r"|<.*>|none|n/a|[-.…]+", re.IGNORECASE)


class Description(Struct, frozen=True, kw_only=True):
    tables: tuple[str, ...] = ()
    """The names as the author typed them."""
    scope_mode: ScopeMode = ScopeMode.AFFECTED_ONLY
    overrides: dict[str, str] = {}
    findings: tuple[Finding, ...] = ()


class _Line(NamedTuple):
    heading: str
    """The heading above the line, as words in lower case."""
    text: str
    is_bullet: bool


def parse_description(text: str) -> Description:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"A description may have at most {MAX_LENGTH:,} characters.")
    tables: list[str] = []
    ticked: list[str] = []
    named: list[str] = []
    settings: dict[str, str] = {}
    for heading, line, is_bullet in _lines(_visible_text(text)):
        box = _BOX.match(line)
        item = line[box.end() :] if box else line
        if box and not box[1]:
            continue
        if setting := _OVERRIDE.match(item):
            if not _PLACEHOLDER.fullmatch(setting[2]):
                settings.setdefault(setting[1].lower(), setting[2])
        elif _TABLES_HEADING.match(heading):
            tables += _tables_in(item, may_be_prose=not is_bullet)
        elif box and "scope" in heading.split():
            ticked.append(item)
        elif _MODE_HEADING.match(heading) and _MODE.fullmatch(item):
            named.append(item)
    mode, mode_findings = _scope_mode(ticked or named)
    overrides, override_findings = _overrides(settings)
    findings = (*mode_findings, *override_findings)
    return Description(tables=tuple(dict.fromkeys(tables)), scope_mode=mode, overrides=overrides, findings=findings)


def split_names(text: str) -> list[str]:
    return [name for part in text.split(",") if not _PLACEHOLDER.fullmatch(name := part.strip())]


def _tables_in(item: str, may_be_prose: bool) -> list[str]:
    """Of a row of a Markdown table, only the first cell counts."""
    cell = item.removeprefix("|").partition("|")[0]
    names = split_names(_REMARK.split(_JOINER.sub(",", cell))[0])
    return [] if may_be_prose and not all(map(_DOTTED_NAME.fullmatch, names)) else names


def _visible_text(text: str) -> str:
    """Normalizes line ends, and removes byte-order marks and HTML comments."""
    text = text.encode(errors="replace").decode()  # JSON and the environment can hold half of a character
    text = re.sub(r"%0D%0A|%0D|%0A|\r\n?", "\n", text, flags=re.IGNORECASE)
    text = re.sub("[\ufeff\u200b]", "", text).replace("\xa0", " ")
    # Searching only as far as the last `-->` keeps a flood of `<!--` from taking quadratic time.
    closed, end, rest = text.rpartition("-->")
    rest = re.split(r"(?m)^ {0,3}<!--", rest)[0]
    return re.sub(r"<!--.*?-->", "", closed + end, flags=re.DOTALL) + rest


def _lines(text: str) -> Iterator[_Line]:
    """Yields each line as plain text. What follows a colon in a heading counts as a line under that heading."""
    heading, is_under_label = "", False
    for line, role in _marked_lines(text):
        plain = _plain(line)
        # A colon may also belong to an emoji's code, such as :clipboard:.
        title, _, rest = re.sub(r"^:\w+:", "", plain).partition(":")
        words = " ".join(re.findall(r"[a-z]+", title.lower()))
        # Bold text, or words and a colon, often stand in for a heading. The next such label then ends the section.
        is_ours = _TABLES_HEADING.fullmatch(words) or _MODE_HEADING.fullmatch(words)
        if role == "heading" or (role == "text" and (is_ours or (is_under_label and _LABEL.fullmatch(line)))):
            heading, is_under_label, plain = words, role == "text", rest.strip()
        yield _Line(heading, plain, role == "bullet")


def _marked_lines(text: str) -> Iterator[tuple[str, Literal["heading", "bullet", "text"]]]:
    """Yields each line with its role. Lines of fenced code are skipped."""
    # Indented text would be code to Markdown, but is rarely meant as such.
    tokens = _BLOCKS.parse("\n".join(map(str.strip, text.split("\n"))))
    starts_item = False
    for opening, token in pairwise(tokens):
        starts_item |= opening.type == "list_item_open"
        starts_item &= opening.type != "list_item_close"
        if token.type != "inline":
            continue
        # A line of `---` makes a heading of whatever is above it, bullets without their space included.
        is_list = starts_item or "\n" in token.content or _TIGHT_BULLET.match(token.content)
        if opening.type == "heading_open" and (opening.markup.startswith("#") or not is_list):
            yield token.content, "heading"
            continue
        for line in token.content.split("\n"):
            # Markdown wants a space after `-` and `##`. People leave it out, and DEBIT lets them.
            if starts_item:
                yield line, "bullet"
            elif marker := _TIGHT_BULLET.match(line):
                yield line[marker.end() :], "bullet"
            else:
                yield line, "heading" if _TIGHT_HEADING.match(line) else "text"
            starts_item = False


def _plain(line: str) -> str:
    if _MARKUP.search(line := line[:_MAX_LINE_LENGTH]):
        line = "".join(child.content for child in _INLINE.parseInline(line)[0].children or [])
    return line.replace("*", "").strip()


def _scope_mode(ticked: list[str]) -> tuple[ScopeMode, list[Finding]]:
    modes: list[ScopeMode] = []
    unknown = []
    for item in ticked:
        if found := _MODE.match(item):
            modes.append(ScopeMode(re.sub("[- ]", "_", found[0].lower())))
        else:
            unknown.append(item[:80])
    mode = modes[0] if modes else ScopeMode.AFFECTED_ONLY
    findings = []
    if unknown:
        advice = did_you_mean(unknown[0], ScopeMode) or f" The modes are {listed(ScopeMode)}."
        findings.append(
            _warning("unknown-scope-mode", f"The description ticks {listed(unknown)}: no such mode.{advice}")
        )
    if len(set(modes)) > 1:
        message = f"The description ticks {listed(dict.fromkeys(modes))}. Only the first, {mode}, counts."
        findings.append(_warning("several-scope-modes", message))
    return mode, findings


def _overrides(settings: dict[str, str]) -> tuple[dict[str, str], list[Finding]]:
    overrides, findings = {}, []
    for key, value in settings.items():
        if guid := re.match(rf"""["'{{]?({GUID})["'}}]?(\s|$)""", value):
            overrides[key] = guid[1].lower()
        else:
            findings.append(_warning("invalid-override", f"The description's {key} is not a GUID, and is ignored."))
    return overrides, findings


def _warning(code: str, message: str) -> Finding:
    return Finding(code=code, severity=Severity.WARNING, message=message)
