"""How the files of a `Files/` folder are written."""

import codecs
from enum import StrEnum
from typing import Annotated

from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import Count, ScalarParser, Verbatim


class FileType(StrEnum):
    PARQUET = "parquet"
    CSV = "csv"
    JSON = "json"
    DELTA = "delta"


def _parse_character(text: str) -> str:
    character = "\t" if text.lower() in (r"\t", "tab") else text
    if len(character) != 1 or character.isalnum() or character in "\r\n":
        raise ValueError(f'{text!r} is not one punctuation mark, space or tab. Write it in quotes, such as ";"')
    return character


def parse_encoding(text: str) -> str:
    try:
        "".encode(codecs.lookup(text).name)
    except LookupError:
        raise ValueError(f"{text!r} is not an encoding such as utf-8, utf-16 or windows-1252") from None
    return text


Character = Annotated[str, ScalarParser(_parse_character, keeps_spaces=True)]


class FileFormat(MetadataModel, frozen=True, kw_only=True):
    type: Annotated[FileType | None, "By default it follows the files' extension."] = None
    files: Annotated[str | None, "Only files whose name matches are read, such as *.csv."] = None
    encoding: Annotated[Annotated[str, ScalarParser(parse_encoding)], "Such as windows-1252 or utf-16."] = "utf-8"
    separator: Annotated[Character | None, "By default, the one that gives the contract's columns."] = None
    escape: Annotated[Character | None, "What stands before a quote inside quotes. By default another quote."] = None
    skip_lines: Annotated[Count, "The lines before the header, or before the first row if there is none."] = 0
    header: Annotated[bool | None, "Without one, the contract's columns are taken in order."] = None
    decimal: Annotated[Character, "The decimal mark."] = "."
    thousands: Annotated[Character | None, "The mark between groups of three digits."] = None
    date_format: Annotated[str | None, "A Spark datetime pattern, such as dd.MM.yyyy."] = None
    timestamp_format: Annotated[str | None, "By default, date_format and then a time of day."] = None
    null_values: Annotated[tuple[Verbatim, ...], "Text that stands for no value, such as NA."] = ()
