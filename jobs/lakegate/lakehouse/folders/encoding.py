"""Text in the contract's encoding. Spark replaces bytes that do not decode, so they are looked for first."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lakegate.lakehouse.folders.listing import FILE, Listing, UnreadableFolder, some
from lakegate.lakehouse.quoting import literal

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

TEXT, IS_UNDECODABLE = "_lakegate_text", "_lakegate_is_undecodable"
_JAVA_NAMES = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "utf-16-le": "UTF-16LE", "utf-16-be": "UTF-16BE"}
_UPPER_HALF = bytes(range(128, 256))


class Encoding:
    def __init__(self, name: str) -> None:
        self.name = name
        self._decoder = codecs.getincrementaldecoder(name)
        self.has_plain_line_ends = b"\n".decode(name, "replace") == "\n"
        # Spark 4 knows few encodings without a setting, which `lake.read` may not leave in the caller's session.
        # So one that has a byte to a character is read as Latin-1, and translated.
        letters = [self._decoder("replace").decode(bytes([byte])) for byte in _UPPER_HALF]
        self._letters = "".join(letters) if all(letters) and self.has_plain_line_ends else None
        self.charset = "ISO-8859-1" if self._letters else _JAVA_NAMES.get(codecs.lookup(name).name, name)
        """What Spark's reader is told. Its text then goes through `translated`."""

    def translated(self, text: str) -> str:
        latin = literal(_UPPER_HALF.decode("latin-1"))
        return f"translate({text}, {latin}, {literal(self._letters)})" if self._letters else text

    def head_of(self, listing: Listing, file: str) -> str:
        try:
            head = self._decoder().decode(listing.head(file)).removeprefix("\ufeff")
        except UnicodeError:
            raise self.error([file]) from None
        # UTF-16 with no byte order mark decodes as anything else, with a NUL beside each letter.
        if "\0" in head[:2]:
            raise self.error([file])
        return head

    def read(
        self,
        listing: Listing,
        files: Sequence[str],
        whole: bool = False,
        ends_at_returns: bool = True,
    ) -> DataFrame:
        """Each line or each whole file as `TEXT`, with `IS_UNDECODABLE`."""
        is_read_whole = whole or not self.has_plain_line_ends
        reader = listing.spark.read.format("text").schema(f"{TEXT} STRING").option("wholetext", is_read_whole)
        rows = listing.load(reader if ends_at_returns else reader.option("lineSep", "\n"), files)
        raw, charset = f"CAST({TEXT} AS BINARY)", literal(self.charset)
        text = self.translated(f"decode({raw}, {charset})")
        is_undecodable = f"contains({text}, '\ufffd') AND encode({text}, {charset}) != {raw}"
        if is_read_whole:
            text = f"regexp_replace({text}, '^\ufeff', '')"
        if is_read_whole and not whole:
            line_end = literal(r"\r\n?|\n" if ends_at_returns else r"\n")
            text = f"explode(split({text}, {line_end}))"
        return rows.selectExpr(FILE, f"{is_undecodable} AS {IS_UNDECODABLE}", f"{text} AS {TEXT}")

    def error(self, files: Sequence[str]) -> UnreadableFolder:
        return UnreadableFolder(
            f"{some(files)} cannot be read as {self.name} text. Give the encoding in the contract's format, "
            "such as `encoding: windows-1252` or `encoding: utf-16`."
        )
