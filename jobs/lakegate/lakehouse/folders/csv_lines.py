"""Reads every line of CSV files once, for what Spark's parser would get wrong without a word."""

from collections.abc import Collection, Sequence

from lakegate.lakehouse.folders.encoding import IS_UNDECODABLE, TEXT, Encoding
from lakegate.lakehouse.folders.listing import FILE, Listing, UnreadableFolder, some
from lakegate.lakehouse.folders.text_values import character_class
from lakegate.lakehouse.quoting import any_of, literal, matches


def files_with_bare_returns(
    listing: Listing, encoding: Encoding, files: Sequence[str], separators: Collection[str], escape: str | None
) -> set[str]:
    """Those that end a row with a carriage return alone. Raises `UnreadableFolder` for a file that would be misread."""
    from pyspark.sql.functions import expr

    separator, line = character_class(separators), TEXT
    if escape not in (None, '"'):
        line = f"regexp_replace({TEXT}, {literal(character_class(str(escape)) + '.')}, '')"
    is_odd = f"(length({line}) - length(replace({line}, '\"'))) % 2 = 1"
    opens = matches(line, f'(^|{separator}) *"(?:[^"]++|"")*+$')
    closes = matches(line, f'^(?:[^"]++|"")*+" *({separator}|$)')
    # By the usual rules, a quote inside quotes either ends its field or is doubled.
    is_stray = matches(TEXT, rf'\\" *+(?!"|{separator}|$)')
    leaves_open = f"{is_odd} AND " + matches(TEXT, r'\\"')
    facts = {
        "undecodable": f"bool_or({IS_UNDECODABLE})",
        "backslashes": "false" if escape else f"bool_or({any_of([is_stray, leaves_open])})",
        "open_quote": f"sum(CASE WHEN NOT {is_odd} THEN 0 WHEN {closes} THEN -1 WHEN {opens} THEN 1 ELSE 0 END) > 0",
        "bare_return": "bool_or(has_bare_return)",
    }
    outside_quotes = f"""regexp_replace({line}, '"[^"]*"', 'x')"""
    lines = encoding.read(listing, files, ends_at_returns=False)
    lines = lines.where(any_of([IS_UNDECODABLE, matches(TEXT, r'"|\r(?!\z)')])).selectExpr(
        FILE,
        IS_UNDECODABLE,
        matches(outside_quotes, r"\r(?!\r*\z)") + " AS has_bare_return",
        f"explode(split({TEXT}, '\\r')) AS {TEXT}",
    )
    measures = facts | {"spans_lines": f"bool_or({is_odd} AND {opens})"}
    found = lines.groupBy(FILE).agg(*(expr(sql).alias(name) for name, sql in measures.items()))
    rows = sorted(found.where(any_of(facts)).collect())

    if named := [row[FILE] for row in rows if row["undecodable"]]:
        raise encoding.error(named)
    if named := [row[FILE] for row in rows if row["backslashes"]]:
        raise UnreadableFolder(
            f"{some(named)} has a backslash before a quote. If that escapes it, as in what Spark writes, put "
            "`escape: '\\'` in the contract's format. If it is an ordinary character, put `escape: '\"'`."
        )
    if named := [row[FILE] for row in rows if row["open_quote"]]:
        raise UnreadableFolder(f"{some(named)} has a quote that is never closed, which hides the rows after it.")
    if named := [row[FILE] for row in rows if row["spans_lines"] or not encoding.has_plain_line_ends]:
        raise UnreadableFolder(
            f"{some(named)} ends rows with a carriage return alone, which is read only if no field has a line break "
            "and the encoding is not UTF-16. Save it with Windows or Unix line ends."
        )
    return {row[FILE] for row in rows}
