"""Says how each column changed, in the terms in which a person would look for the cause. It quotes no cell value."""

from collections.abc import Iterator
from datetime import timedelta
from math import inf, isfinite
from typing import Any

from lakegate.diff.common_types import NUMBER_TEXT, TEXT, is_number
from lakegate.diff.field_comparison import Field
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.results.diff import ColumnDiff
from lakegate.wording import counted

_FIELDS_PER_QUERY = 6
_ROUNDING_NOISE = 1e-6
_FEWEST_ROWS_FOR_A_ROUNDED_FACTOR = 5
_SOME_FACTOR = "the same multiple of the base"
_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}

Measures = dict[str, Any]


def summarize_columns(session: IsolatedSession, differences: str, changed: dict[Field, int]) -> list[ColumnDiff]:
    """The columns with the most changes come first."""
    fields, columns = sorted(changed, key=lambda field: -changed[field]), []
    for start in range(0, len(fields), _FIELDS_PER_QUERY):
        some = fields[start : start + _FIELDS_PER_QUERY]
        row = session.only_row(
            f"SELECT {', '.join(map(_aggregates, some))} FROM {differences} WHERE change = 'changed'"
        )
        for field, found in zip(some, row, strict=True):
            summary = describe_change(field, changed[field], found.asDict())
            columns.append(
                ColumnDiff(name=field.name, changed=changed[field], became_null=found.became_null, summary=summary)
            )
    return columns


def _aggregates(field: Field) -> str:
    base, head = f"base.{field.alias}", f"head.{field.alias}"
    measures = {"became_null": f"count_if({head} IS NULL AND {base} IS NOT NULL)"}
    measures["was_null"] = f"count_if({base} IS NULL AND {head} IS NOT NULL)"
    with_values = f"FILTER (WHERE {base} IS NOT NULL AND {head} IS NOT NULL AND {field.differs})"
    measures |= {name: f"{sql} {with_values}" for name, sql in _measures(field, base, head)}
    return f"named_struct({', '.join(f'{name!r}, {sql}' for name, sql in measures.items())})"


def _measures(field: Field, base: str, head: str) -> Iterator[tuple[str, str]]:
    """Aggregates over the rows in which one value took the place of another."""

    def bounds(name: str, sql: str) -> Iterator[tuple[str, str]]:
        yield from ((f"least_{name}", f"min({sql})"), (f"most_{name}", f"max({sql})"))

    yield from bounds("base", f"xxhash64({base})")
    yield from bounds("head", f"xxhash64({head})")
    if is_number(field.type):
        old, new = f"CAST({base} AS DOUBLE)", f"CAST({head} AS DOUBLE)"
        yield from bounds("distance", f"{field.number('head')} - {field.number('base')}")
        yield from bounds("ratio", f"coalesce({new} / {old}, double('NaN'))")
        # The factors that could have given the new value, if it was then rounded or cut to the places that it has.
        places = " ".join(f"WHEN {new} = round({new}, {each}) THEN 1e-{each}D" for each in range(5))
        slack = f"CASE {places} ELSE abs({new}) * {_ROUNDING_NOISE}D END / abs({old})"
        yield "least_factor", f"max(coalesce({new} / {old} - {slack}, double('NaN')))"
        yield "most_factor", f"min({new} / {old} + {slack})"
        yield "rounded", f"count_if({new} = round({new}) AND {new} <> {old} AND abs({new} - {old}) < 1)"
        digits = (rf"regexp_replace(trim({each}), '^[+0]+', '')" for each in (base, head))
        yield "respelled", f"count_if({' = '.join(digits) if field.type == NUMBER_TEXT else 'false'})"
        yield "not_finite", f"count_if(NOT abs({new}) < double('Infinity'))"
    elif field.type.is_time:
        micros = (f"unix_micros(CAST({each} AS TIMESTAMP))" for each in (head, base))
        days = f"datediff({head}, {base}) * 86400000000L"
        yield from bounds("distance", days if field.type.name == "date" else " - ".join(micros))
        yield "midnight", f"count_if({head} = CAST(CAST({base} AS DATE) AS {field.type}))"
    elif field.type == TEXT:
        old, new = (rf"regexp_replace({each}, '[\\s\\u00a0]', '')" for each in (base, head))
        yield "case", f"count_if(lower({base}) = lower({head}) OR upper({base}) = upper({head}))"
        yield "spaces", f"count_if({old} = {new})"
        yield "case_or_spaces", f"count_if(lower({old}) = lower({new}) OR upper({old}) = upper({new}))"
        yield "empty", f"count_if({head} = '')"
        yield "cut", f"count_if(startswith({base}, {head}))"
    elif field.type.name == "array":
        yield "reordered", f"count_if(sort_array({base}) = sort_array({head}))"


def describe_change(field: Field, changed: int, found: Measures) -> str:
    nulls = {"became null": found["became_null"], "had been null": found["was_null"]}
    rest = changed - sum(nulls.values())
    parts = [f"{words} in {_rows(count, changed)}" for words, count in nulls.items() if count]
    if rest:
        parts.append(f"{_pattern(field, rest, found) or 'another value'} in {_rows(rest, changed)}")
    return "; ".join(parts)


def _rows(count: int, changed: int) -> str:
    return "every changed row" if count == changed else counted(count, "row")


def _pattern(field: Field, rows: int, found: Measures) -> str | None:
    in_every_row = {
        "case": "only letter case changed",
        "spaces": "only spaces changed",
        "case_or_spaces": "only letter case and spaces changed",
        "empty": "became empty text",
        "cut": "was cut short",
        "midnight": "lost its time of day",
        "reordered": "only the order changed",
        "respelled": "only leading zeros, a plus sign or spaces changed",
        "not_finite": "became NaN or infinite",
    }
    if words := next((words for name, words in in_every_row.items() if found.get(name) == rows), None):
        return words
    is_one_value = rows > 1 and found["least_head"] == found["most_head"]
    # From or to one value, such as a placeholder, a distance or a factor would give the other value away.
    both_vary = all(found[f"least_{side}"] != found[f"most_{side}"] for side in ("base", "head"))
    tells_amount = both_vary and not field.is_classified
    if is_number(field.type) and (words := _number_pattern(field, rows, found, tells_amount)):
        return words
    if is_one_value:
        return "one and the same value"
    if "least_distance" not in found or found["least_distance"] is None:
        return None
    least, most = found["least_distance"], found["most_distance"]
    up, down = ("later", "earlier") if field.type.is_time else ("higher", "lower")
    if field.type.is_time and least == most and tells_amount:
        return f"{_span(abs(least))} {up if least > 0 else down} than the base"
    if not isfinite(most) or least <= 0 <= most:
        return None
    return f"{up if most > 0 else down} than the base"


def _number_pattern(field: Field, rows: int, found: Measures, tells_amount: bool) -> str | None:
    least, most = found["least_ratio"], found["most_ratio"]
    has_ratio = isfinite(least) and isfinite(most)
    if has_ratio and field.type.is_float and max(abs(least - 1), abs(most - 1)) < _ROUNDING_NOISE:
        return "within a millionth of the base, as rounding errors are,"
    if has_ratio and least == most == 0:
        return None if field.is_classified else "became zero"
    if has_ratio and least == most == -1:
        return "the base with the other sign"
    if found["least_head"] == found["most_head"]:
        return "lost its fraction" if found["rounded"] == rows else None
    # Where the base hardly varies, a factor and a distance both fit. The one that fits better is told.
    low, high = found["least_distance"], found["most_distance"]
    ratio_error = (most - least) / min(abs(most), abs(most - 1)) if has_ratio and most not in (0, 1) else inf
    is_finite = high and isfinite(low) and isfinite(high)
    distance_error = float((high - low) / abs(high)) if is_finite else inf
    if distance_error <= min(ratio_error, _ROUNDING_NOISE * field.type.is_float):
        direction = "more" if high > 0 else "less"
        return f"{_plain(abs(high)) if tells_amount else 'the same amount'} {direction} than the base"
    if ratio_error < 10 * _ROUNDING_NOISE:
        slack = _ROUNDING_NOISE * min(abs(most), abs(most - 1))
        return _factor(least - slack, most + slack) if tells_amount else _SOME_FACTOR
    if found["rounded"] == rows:
        return "lost its fraction"
    low, high = found["least_factor"], found["most_factor"]
    # A change that is hardly larger than the rounding fits a factor near 1 by chance.
    is_narrow = high is not None and 0 <= high - low <= min(0.02 * abs(high), 0.1 * abs(high - 1))
    if not is_narrow or rows < _FEWEST_ROWS_FOR_A_ROUNDED_FACTOR or low <= 1 <= high:
        return None
    return f"{_factor(low, high) if tells_amount else _SOME_FACTOR}, rounded,"


def _factor(low: float, high: float) -> str:
    """The simplest number in the range: 1/60 and not 0.01667."""
    middle = (low + high) / 2
    for digits in range(1, 16):
        if low <= (factor := float(f"{middle:.{digits}g}")) <= high:
            break
        divisor = float(f"{1 / middle:.{digits}g}")
        if divisor > 1 and divisor.is_integer() and low <= 1 / divisor <= high:
            return f"1/{divisor:.0f} of the base"
    return f"{factor:.15g} times the base"


def _plain(number: Any) -> str:
    return f"{number:,.6g}" if isinstance(number, float) else f"{number.normalize():,f}"


def _span(micros: int) -> str:
    span = timedelta(microseconds=micros)
    whole = (counted(span // size, unit) for unit, size in _UNITS.items() if not span % size)
    return next(whole, f"{span.total_seconds():,.10g} seconds")
