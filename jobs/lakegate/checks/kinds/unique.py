from functools import partial

from lakegate.checks.metrics import DuplicatePrefilter, Duplicates, Lookup, rows_where
from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.contracts.rules import UniqueRule
from lakegate.contracts.sql import OWN_TABLE
from lakegate.lakehouse.quoting import all_of


def plan(rule: UniqueRule, context: CheckContext) -> Plan:
    fields = tuple(context.schema.field(column) for column in rule.columns)
    keys, where = tuple(field.sql for field in fields), context.condition(rule.where)
    looked_at = all_of([where, *(f"{key} IS NOT NULL" for key in keys)])
    staying, merge_key = None, []
    if batch := context.batch:
        merge_key = [context.schema.field(column).sql for column in batch.merge_key]
        if not merge_key or not set(merge_key) <= set(keys):
            staying = batch.staying(fields) if batch.staying else None
        elif batch.origin:
            # The row that has this key now is the one that the merge replaces, so only the batch counts.
            keys = (*keys, batch.origin)

    def repeated(among: str) -> str:
        return _colliding(keys, among, staying, merge_key) if staying else _repeated(keys, among)

    prefilter = None
    if len(keys) == 1 and fields[0].type.name in INTEGER_BITS:
        word = f"shiftright(CAST({keys[0]} AS BIGINT), 6)"
        candidates = _words_with_duplicates(keys[0], word, looked_at, [OWN_TABLE, staying] if staying else [OWN_TABLE])
        narrowed = repeated(all_of([looked_at, f"{word} IN (SELECT lakegate_word FROM {candidates.view})"]))
        prefilter = DuplicatePrefilter(candidates, narrowed, None if staying else _pairs(candidates, fields[0].type))
    key = ", ".join(rule.columns)
    bad = Duplicates(repeated(looked_at), keys, prefilter, fields, beside=partial(_added, keys, looked_at))
    return row_plan(rule, where, bad, f"have their own {key}", f"share their {key} with another row")


def _repeated(keys: tuple[str, ...], among: str) -> str:
    columns = ", ".join(keys)
    return f"SELECT {columns}, count(*) {rows_where(among)} GROUP BY {columns} HAVING count(*) > 1"


def _words_with_duplicates(key: str, word: str, among: str, sources: list[str]) -> Lookup:
    """Packs each 64 neighbouring keys into one word, which shuffles far less than the keys themselves.

    Only words with more rows than set bits hold a repeat, and only their keys need be grouped. Even that is spared
    where the keys that occur an even number of times account for the whole surplus, as each then occurs just twice.
    """
    packed = f"SELECT {word} AS lakegate_word, shiftleft(1L, CAST({key} & 63 AS INT)) AS bit"
    rows = " UNION ALL ".join(f"{packed} {rows_where(among, source=source)}" for source in sources)
    counts = "count(*) - bit_count(bit_or(bit)) AS surplus, bit_or(bit) ^ bit_xor(bit) AS even"
    words = f"SELECT lakegate_word, {counts} FROM ({rows}) GROUP BY lakegate_word"
    settled = "surplus = bit_count(even) AS lakegate_is_settled"
    return Lookup(f"SELECT lakegate_word, even AS lakegate_even, {settled} FROM ({words}) WHERE surplus > 0")


def _pairs(words: Lookup, key_type: DataType) -> str:
    places = "explode(filter(sequence(0, 63), place -> bit_get(lakegate_even, place) = 1)) AS place"
    key = f"CAST(shiftleft(lakegate_word, 6) + place AS {key_type})"
    return f"SELECT {key}, 2L FROM (SELECT lakegate_word, {places} FROM {words.view})"


def _added(keys: tuple[str, ...], among: str, counted_view: str) -> str:
    """The counted rows are not shuffled: only those that have the hash of a new key are kept."""
    names = ", ".join(f"key_{index}" for index in range(len(keys)))
    selected = ", ".join(f"{key} AS key_{index}" for index, key in enumerate(keys))
    new = f"SELECT {selected}, false AS is_counted {rows_where(among)}"
    old = f"SELECT {selected}, true AS is_counted {rows_where(among, source=counted_view)}"
    hashes = f"SELECT xxhash64({names}) AS hash FROM new"
    alike = f"SELECT /*+ BROADCAST(hashes) */ * FROM ({old}) LEFT SEMI JOIN ({hashes}) AS hashes"
    both = f"SELECT * FROM new UNION ALL {alike} ON xxhash64({names}) = hash"
    counts = f"SELECT {names}, count(*) AS total, count_if(is_counted) AS counted FROM ({both}) GROUP BY {names}"
    added = f"SELECT {names}, total - if(counted > 1, counted, 0) FROM ({counts}) WHERE total > greatest(counted, 1)"
    return f"SELECT * FROM (WITH new AS ({new}) {added})"


def _colliding(keys: tuple[str, ...], among: str, staying_view: str, merge_key: list[str]) -> str:
    """A key is bad if it repeats in the batch, or belongs to a row that stays in the table."""
    names = ", ".join(f"key_{index}" for index in range(len(keys)))
    selected = ", ".join(f"{key} AS key_{index}" for index, key in enumerate(keys))
    # In a merge, rows with one merge key are versions of one row, which does not collide with itself.
    selected += f", struct({', '.join(merge_key) or '1'}) AS identity"
    owners = "count(DISTINCT identity)" if merge_key else "count(*)"
    arriving = f"SELECT {selected}, true AS arrives {rows_where(among)}"
    staying = f"SELECT {selected}, false AS arrives {rows_where(among, source=staying_view)}"
    both = f"{arriving} UNION ALL SELECT * FROM ({staying}) LEFT SEMI JOIN ({arriving}) USING ({names})"
    return f"SELECT {names}, count_if(arrives) FROM ({both}) GROUP BY {names} HAVING {owners} > 1"
