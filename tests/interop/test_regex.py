"""A pattern finds the same values on Spark as in the dialect that it was written in."""

import json
import re
import shutil
import subprocess
import sys
import unicodedata

import pytest
import yaml
from pyspark.sql.functions import explode, lit, regexp_replace

from lakegate.interop import odcs_yaml
from lakegate.interop.regex import from_ecma, from_python, to_ecma
from tests.interop.documents import contracts_in, imported, not_enforced

VALUES = [
    *("", "a", "A", "aa", "ab", "aaa", "a1", "aa1", "a b", "a-b", "a.b", "a{", "a{x}", "[", "]", "&", "_", "12", "k"),
    *("größe", "É", "é", "e\u0301", "²", "\u0663", "\u0131", "\u212a", "ß", "\u1e9e", "😀", "😀a", "\U0001d400a", "éa"),
    *(" ", "\xa0", "\x1c", "\x85", "\ufeff", "\u2028", "\v", "\b", "\0", "\x01", "\n", "\r"),
    *("a\n", "a\r", "a\r\n", "a\x85", "a\u2028", "a\nb", "a\rb", "12\n"),
]
PYTHON = r"""
    ^\w+$ \W ^\d+$ \D \s ^\S+$ [^\W\d_] [\s\d] \ba\b \ba a\B (?a)^\w+$ (?a)\s (?a:\b)a (?a)^(?u:\w) ^.$ ^a.b (?s)^a.b
    a$ (a$|k) a\Z \Aa (?m)^b (?m)a$ (?m)^$ ^a{,2}$ ^a{,}$ a{ a{x} ^a*+b ^(?>a|ab)$ (?P<first_one>a)(?P=first_one)1
    (a)\1 a(?#why)+b (?<=^.)a (?<!\w)a \v \0 \1011? [\b] [\1] \xe9 \u00e9 \U0001F600 []] [^]a] [[] [a&&b] [a-]
    (?i)É (?i)i (?i)^[A-Z]$ (?i)ß (?i)[^a] (?ai)k (?i:a)b (?i)(?-i:a)
""".split()
PYTHON += [r"\N{SUPERSCRIPT TWO}", "(?x) ^ a [ ] b  # why\n $", r"(?x) a \  b"]
ECMA = {
    # Each has a value that it is found in, and one that it is not.
    r"^\d+$": ("12", "12\n"),
    r"^\w+$": ("a1", "größe"),
    r"\s": ("\ufeff", "\x85"),
    r"^[^\S]$": ("\xa0", "\x1c"),
    r"^a.$": ("a\x85", "a\u2028"),
    r"\ba": ("éa", "größe"),
    r"\v": ("\v", "\n"),
    r"\0": ("\0", "a"),
    r"\ca": ("\x01", "a"),
    r"[\b]": ("\b", "ab"),
    r"^[^]$": ("\n", "aa"),
    r"a[]|k": ("k", "a"),
    r"[[]": ("[", "]"),
    r"[a&&b]": ("&", "k"),
    r"a[\w-.]b": ("a-b", "a b"),
    r"a{": ("a{", "a"),
    r"\ud83d\ude00": ("😀", "a"),
    r"(?<first_one>a)\k<first_one>1": ("aa1", "a1"),
}
JAVA = r"""
    ^\d+$ ^\w+$ a$ (a$|k) a\z a\Z \Aa ^a.$ (?s)^a.b \s ^\S+$ ^[^\s@]+$ (?i)^[a-k]$ (?i)é \x{e9} \0101 []] (?<n>a)\k<n>
""".split()


def expectation(folder, name, **kwargs):
    suite = {"name": "t", "expectations": [{"type": f"expect_column_values_to_{name}", "kwargs": kwargs}]}
    return imported(folder, json.dumps(suite))


def odcs_pattern(folder, pattern):
    """It is given in both of the places that ODCS has for one."""
    rule = {"metric": "invalidValues", "arguments": {"pattern": pattern}, "mustBe": 0}
    properties = [{"name": "a", "logicalTypeOptions": {"pattern": pattern}}, {"name": "b", "quality": [rule]}]
    return imported(folder, json.dumps({"schema": [{"name": "t", "properties": properties}]}))


def found_by_spark(spark, patterns, values):
    """Spark's RLIKE, with each pattern and each value."""
    given = spark.range(1).select(explode(lit(list(patterns))).alias("pattern"), lit(values).alias("texts"))
    return dict(given.selectExpr("pattern", "filter(texts, text -> text RLIKE pattern)").collect())


def found_by_node(patterns):
    program = """
        const [patterns, values] = JSON.parse(require('fs').readFileSync(0));
        console.log(JSON.stringify(patterns.map(each => values.filter(value => new RegExp(each).test(value)))));
    """
    given = json.dumps([patterns, VALUES]).encode()
    return json.loads(subprocess.run(["node", "-e", program], input=given, capture_output=True, check=True).stdout)


@pytest.mark.filterwarnings("ignore:Possible (nested set|set intersection)")
def test_spark_finds_what_python_finds(spark):
    found = found_by_spark(spark, map(from_python, PYTHON), VALUES)
    expected = {pattern: [value for value in VALUES if re.search(pattern, value)] for pattern in PYTHON}
    assert {pattern: found[from_python(pattern)] for pattern in PYTHON} == expected
    assert all(0 < len(values) < len(VALUES) for values in expected.values())


def test_pythons_classes_have_the_same_characters_on_spark(spark):
    # Those of an old Unicode, which every Python and every Java knows.
    old = unicodedata.ucd_3_2_0
    known = "".join(each for each in map(chr, range(sys.maxunicode)) if old.category(each) not in ("Cn", "Co", "Cs"))
    for shorthand in (r"\w", r"\d", r"\s"):
        [others] = spark.range(1).select(regexp_replace(lit(known), from_python(shorthand), "")).first()
        assert set(others) ^ set(re.sub(shorthand, "", known)) == set()


def test_spark_finds_what_ecma_262_finds(spark):
    found = found_by_spark(spark, map(from_ecma, ECMA), VALUES)
    verdicts = {pattern: [value in found[from_ecma(pattern)] for value in values] for pattern, values in ECMA.items()}
    assert verdicts == {pattern: [True, False] for pattern in ECMA}


def test_an_export_that_is_imported_matches_the_same_without_its_custom_property(spark):
    returned = {pattern: from_ecma(to_ecma(pattern)) for pattern in JAVA}
    found = found_by_spark(spark, [*JAVA, *returned.values()], VALUES)
    assert {pattern: found[returned[pattern]] for pattern in JAVA} == {pattern: found[pattern] for pattern in JAVA}
    assert all(found.values())


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_javascript_agrees_with_spark_in_both_directions(spark):
    pairs = [*((each, from_ecma(each)) for each in ECMA), *((to_ecma(each), each) for each in JAVA)]
    on_spark = found_by_spark(spark, [java for _, java in pairs], VALUES)
    for (ecma, java), values in zip(pairs, found_by_node([ecma for ecma, _ in pairs]), strict=True):
        # Without its u flag, JavaScript takes an emoji for two characters.
        assert {value for value in {*values} ^ {*on_spark[java]} if max(value, default="") <= "\uffff"} == set(), ecma


def test_every_regex_of_a_suite_is_translated(tmp_path):
    regex, java = r"(?P<n>\d)\Z", r"(\p{Nd})\z"
    [match, no_match, any_of, none_of] = (
        expectation(tmp_path, name, column="a", **kwargs).contracts["t"]
        for name, kwargs in (
            ("match_regex", {"regex": regex}),
            ("not_match_regex", {"regex": regex}),
            ("match_regex_list", {"regex_list": ["(?i)a", regex]}),
            ("not_match_regex_list", {"regex_list": [regex, r"(a)\1"]}),
        )
    )
    assert match.columns["a"].pattern == java
    assert no_match.checks[0].row == r"NOT a RLIKE '(\\p{Nd})\\z'"
    assert any_of.checks[0].kwargs["regex_list"] == ["[aA]", java]
    assert none_of.checks[0].kwargs["regex_list"] == [java, r"(a)(?:\1)"]


def test_a_regex_that_only_java_reads_stays_as_it_is(tmp_path):
    regex = r"^(?<name>\p{Lu}\w+)$"
    assert expectation(tmp_path, "match_regex", column="a", regex=regex).contracts["t"].columns["a"].pattern == regex


@pytest.mark.parametrize(
    ("regexes", "cause"),
    [
        ([r"(a)?(?(1)b|c)"], "a group that starts with (?("),
        ([r"(a)?\1"], "may not have matched"),
        ([r"(?i)(a)\1"], "ignores case"),
        ([r"(?<=(a|b){2})c"], "whose length Java cannot tell"),
        (["[[:alpha:]]"], "[:alpha:] inside a class"),
        (["[a-z&&[^b]]"], "&&[ inside a class"),
        (["(a"], "not one that Python reads"),
        (["(" * 5000], "not one that Python reads"),
        (["(a)", r"(b)\1"], "only the first pattern"),
    ],
)
def test_a_regex_that_cannot_be_translated_is_listed(regexes, cause, tmp_path):
    result = expectation(tmp_path, "match_regex_list", column="a", regex_list=regexes)
    [message] = not_enforced(result)
    assert cause in message
    assert result.contracts["t"].checks == ()


@pytest.mark.parametrize(
    ("pattern", "java"),
    [
        ("^[A-Z]{2}[0-9._-]+", "^[A-Z]{2}[0-9._-]+"),
        ("(?P<n>a)$", r"(a)\z"),
        (r"(?i)no", "[nN][oO]"),
        (r"\p{L}", r"\p{L}"),
    ],
)
def test_both_patterns_of_odcs_are_translated(pattern, java, tmp_path):
    columns = odcs_pattern(tmp_path, pattern).contracts["t"].columns
    assert [columns["a"].pattern, columns["b"].pattern] == [java, java]


@pytest.mark.parametrize(
    "pattern",
    r"""
    (a)|\1 \1(a) a{,2} a{2,1} a++ (?>a) \Z \h \Qa\E \p{Alpha} \ud83d \xZZ (?x)a a(?i)b (?<=a+)b [b-a] [a a) * ${X}
    """.split(),
)
def test_a_pattern_of_odcs_that_cannot_be_translated_is_listed(pattern, tmp_path):
    result = odcs_pattern(tmp_path, pattern)
    assert ["cannot be translated" in message for message in not_enforced(result)] == [True, True]
    assert result.contracts == contracts_in("t: {columns: {a: , b: }}")


@pytest.mark.parametrize(
    ("java", "ecma"),
    [
        (r"(?i)\Ano\z", "^[nN][oO]$"),
        *((each, None) for each in (r"\p{Alpha}", "[a-z&&[^b]]", "a++", r"(?U)\w", r"\ba")),
    ],
)
def test_an_export_has_the_pattern_in_ecma_262_or_else_in_a_query(java, ecma, tmp_path):
    columns = {"a": {"type": "string", "pattern": java}, "b": {"pattern": java, "tolerance": 1}}
    contracts = contracts_in(yaml.safe_dump({"t": {"columns": columns}}))
    document = odcs_yaml(contracts)
    typed, untyped = yaml.safe_load(document)["schema"][0]["properties"]
    [rule] = untyped["quality"]
    assert typed.get("logicalTypeOptions", {}).get("pattern") == rule.get("arguments", {}).get("pattern") == ecma
    assert ("RLIKE" in rule.get("query", "")) == (ecma is None)
    assert imported(tmp_path, document).contracts == contracts
