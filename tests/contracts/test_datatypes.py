"""The spelling of a parsed type is part of a contract's hash, so a new version of sqlglot must not change it."""

import re

import pytest

from lakegate.contracts.datatypes import parse_type

SPELLINGS = {
    "boolean": ["bool"],
    "tinyint": ["byte"],
    "smallint": ["short"],
    "int": ["integer"],
    "bigint": ["long"],
    "float": ["real"],
    "string": ["char", "char(3)", "varchar", "VARCHAR( 5 )", "string(5)"],
    "timestamp": ["timestamp_ltz"],
    "decimal(10,0)": ["decimal", "dec", "numeric", "decimal(10)"],
    "map<string,array<decimal(5,2)>>": ["MAP <varchar(5), Array<dec(5, 2)> >"],
    "struct<select:int,1a:date,Array:array<int>>": ["struct<select int, 1a : date, `Array` array<int>>"],
    "struct<`größe`:int,`$`:int,`a``b, c:d`:int>": ["struct<größe:int,$:int,`a``b, c:d` int>"],
    **{name: [name.upper()] for name in ("double", "date", "timestamp_ntz", "binary", "variant")},
}
MALFORMED = ["", "int array", "int(11)", "int;", "int[]", "array", "array<int,int>", "array(int)", "map<int>"]
MALFORMED += ["struct<>", "struct<int>", "decimal(5,)", "decimal<int>", "array<" * 33 + "int" + ">" * 33]


@pytest.mark.parametrize("canonical", SPELLINGS)
def test_every_spelling_gives_the_canonical_type(canonical):
    assert {str(parse_type(text)) for text in (canonical, *SPELLINGS[canonical])} == {canonical}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("array<strng>", "'strng' is not a Spark type. Did you mean string?"),
        *((name, f"'{name}' is not a Spark type.") for name in ("int8", "text", "datetime", "number")),
        ("decimal(12", "is cut short"),
        ("decimal(39,2)", "1 to 38 digits"),
        *((text, "is not a Spark type") for text in MALFORMED),
    ],
)
def test_a_bad_type_is_refused_with_the_reason(text, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        parse_type(text)
