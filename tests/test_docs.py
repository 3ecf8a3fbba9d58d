import re
import shlex
from pathlib import Path

import click
import pytest

import lakegate
from lakegate.cli import main
from lakegate.contracts import Payload, load_metadata
from lakegate.evidence.tables import TABLES
from tests.support import cli
from tests.support.example import enter_example
from tests.support.manual import GUIDES, ROOT, examples, text_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands(command=main, words=()):
    if words:
        yield " ".join(words), command
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, name), (*words, name))


COMMANDS = dict(commands())


def parse(line):
    """Raises if there is no such command, option or choice."""
    words = shlex.split(re.split(r" (?:>|\||&&) ", line)[0], comments=True)[1:]
    name = " ".join(words[:2]) if " ".join(words[:2]) in COMMANDS else words[0]
    command = COMMANDS[name]
    given, _, _ = command.make_parser(click.Context(command)).parse_args(words[len(name.split()) :])
    for option in command.params:
        if isinstance(option.type, click.Choice) and isinstance(given.get(option.name), str):
            option.type.convert(given[option.name], option, None)
    return name


def command_lines(text):
    return re.findall(r"^\s*(?:\$ )?(lakegate [a-z].*)", text.replace("\\\n", " "), re.M)


def test_the_examples_of_metadata_load():
    registry, exceptions, settings = examples("docs/contracts.md", "yaml")
    files = {"table_registry.yml": registry, "exceptions.yml": exceptions, "lakegate.yml": settings}
    metadata = load_metadata(Payload(files=files))
    assert (len(metadata.contracts), len(metadata.waivers), len(metadata.settings.environments)) == (1, 1, 2)


def test_the_notebook_examples_run(sandbox, spark, monkeypatch):
    monkeypatch.chdir(sandbox.folder)
    sandbox.connect(
        examples("README.md", "yaml")[0],
        lakegate="environments: {here: {locations: {default: {path: lake}}, evidence: {path: lake}}}",
    )
    columns = "id AS order_id", "0L AS customer_id", "nullif('open', if(id = 7, 'open', '')) AS status", "id AS amount"
    orders = spark.range(100, numPartitions=1).selectExpr(*columns)
    sandbox.write("silver.customers", spark.range(1).toDF("customer_id"))
    sandbox.write("bronze.orders", orders)
    names = {"spark": spark, "orders": orders, "lakegate": lakegate}

    for page in ("README.md", "docs/publishing.md", "docs/checks.md"):
        exec(examples(page, "python")[0], names)
    assert sandbox.rows("silver.orders", "count(status)") == [(100,)]
    assert (names["receipt"].rejected, names["receipt"].already_published) == (1, True)
    assert names["run"].status == "passed"


def test_every_command_in_the_docs_parses():
    blocks = [block for page in PAGES for block in examples(page, "(?:sh|console)")]
    in_text = [line for page in PAGES for line in re.findall(r"`(lakegate [a-z][^`\[\n]*)`", text_of(page))]
    assert len({parse(line) for line in command_lines("\n".join(blocks)) + in_text}) > 20


OFFLINE = ("init", "lint", "scan", "gate", "contract diff", "contract import", "contract export", "contract schema")
SUITE = '{"name": "orders", "expectations": [{"type": "expect_column_to_exist", "kwargs": {"column": "order_id"}}]}'


def offline_examples():
    """The guides have repositories of their own, and test_guides.py runs them there."""
    texts = {page.name: "\n".join(examples(page, "(?:sh|console)")) for page in PAGES if page not in GUIDES}
    texts["--help"] = "\n".join(command.help for command in COMMANDS.values())
    for name, text in texts.items():
        lines = [line for chain in command_lines(text) for line in chain.split(" && ") if parse(line) in OFFLINE]
        if lines:
            yield pytest.param(dict.fromkeys(lines), id=name)


@pytest.mark.parametrize("lines", list(offline_examples()))
def test_the_examples_that_need_only_a_repository_run_in_the_example(lines, tmp_path, monkeypatch):
    enter_example(tmp_path, monkeypatch)
    Path("orders.odcs.yaml").write_text(examples("docs/standards.md")[0])
    Path("gx/expectations").mkdir(parents=True)
    Path("gx/expectations/orders.json").write_text(SUITE)
    for line in lines:
        command, _, target = line.partition(" > ")
        result = cli.lakegate(*shlex.split(command, comments=True)[1:])
        assert (result.exit_code, bool(result.stdout)) == (0, True), f"{line}\n{result.stdout}{result.stderr}"
        if target:
            Path(target).write_text(result.stdout, "utf-8")
    assert load_metadata("contracts").contracts


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_has_an_example_that_parses(name):
    shown = [parse(line) for line in command_lines(COMMANDS[name].help + (COMMANDS[name].epilog or ""))]
    has_only_children = isinstance(COMMANDS[name], click.Group) and not COMMANDS[name].invoke_without_command
    assert name in shown or has_only_children
    assert f"`{name.split()[0]}`" in text_of("docs/command-line.md")


@pytest.mark.parametrize("table", TABLES)
def test_every_evidence_column_is_listed(table):
    [line] = re.findall(rf"^\| `{table.TABLE}` .*", "".join(map(text_of, PAGES)), re.M)
    assert re.findall(r"`(\w+)`", line)[1:] == list(table.columns())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", text_of(file), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in text_of("README.md")] == []
