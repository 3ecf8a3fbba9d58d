import pytest

from lakegate.diff.reports.html import diff_page
from lakegate.diff.reports.markdown import diff_markdown
from lakegate.diff.reports.text import diff_lines
from lakegate.results.diff import ColumnDiff, Diff, DiffSample, DiffSide, SchemaChange, TableDiff
from tests.support import cli
from tests.support.manual import ROOT

HOSTILE = "<b>@all|\n##vso[x]"


def table(name="t", columns=1, **fields):
    counts = {"base_rows": 1000, "head_rows": 871, "added": 1, "removed": 130, "changed": 868, "unchanged": 2}
    changed = (ColumnDiff(name=name, changed=868, became_null=0, summary="x"),) * columns
    return TableDiff(
        table=name, base=DiffSide(name="prod"), head=DiffSide(name="dev"), columns=changed, **counts | fields
    )


def test_users_text_stays_text():
    sample = DiffSample(change="changed", row={HOSTILE: HOSTILE}, column=HOSTILE, base=None, head=HOSTILE)
    texts = dict.fromkeys(("warnings", "patterns", "notes", "key"), (HOSTILE,))
    schema = (SchemaChange(column=HOSTILE, change="added"),)
    diff = Diff(tables=(table(HOSTILE, samples=(sample,), schema=schema, **texts), TableDiff(table="u", error=HOSTILE)))
    text = "\n".join(line.plain for line in diff_lines(diff))
    assert not [report for report in (text, diff_markdown(diff), diff_page(diff)) if "##vso[" in report]
    assert not [each for each in ("<b>@", "@all", "all|") if each in diff_markdown(diff)]
    assert "<b>@" not in diff_page(diff)


def test_a_comment_has_room_for_the_worst_first():
    markdown = diff_markdown(Diff(tables=(*[table(columns=500)] * 200, TableDiff(table="lost", error="It is gone."))))
    assert (len(markdown) < 25_000, "It is gone." in markdown, "480 more columns" in markdown) == (True, True, True)


def test_the_summary_and_the_exit_codes():
    assert table().summary == (
        "1,000 rows in the base and 871 in the head: 1 added, 130 removed (13%), 868 changed (87%) and 2 unchanged."
    )
    same = table(added=0, removed=0, changed=0, warnings=("It is old.",))
    diffs = [Diff(tables=(each,)) for each in (same, table(), TableDiff(table="t", error="Gone."))]
    assert [(each.exit_code("soft"), each.exit_code("hard")) for each in diffs] == [(0, 0), (0, 1), (3, 3)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("silver.orders", "Say what to compare with"),
        ("--base-version 1", "name exactly one"),
        ("--base-env nowhere", "no environment called nowhere"),
        ("--base-env prod", "Add --fabric"),
        ("--base-env local --where 1+", "--where cannot be used"),
        ("silver.orders --base-env local --from-gate gate.json", "name neither"),
    ],
)
def test_a_mistake_starts_no_spark(arguments, words):
    result = cli.lakegate("diff", *arguments.split(), "--contracts", ROOT / "contracts")
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
