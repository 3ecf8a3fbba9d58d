import os
from datetime import UTC, datetime
from json import detect_encoding
from pathlib import Path
from typing import BinaryIO

import click
import msgspec
from msgspec.structs import replace

from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import ScopeMode
from lakegate.errors import UsageError
from lakegate.gate import Description, parse_description, run_gate
from lakegate.gate.ci import CiSystem, base_candidates, find_ci
from lakegate.gate.ci.comment import comment_body
from lakegate.gate.pull_request_description import MAX_LENGTH, split_names
from lakegate.gate.reports.markdown import gate_markdown
from lakegate.gate.reports.text import gate_lines
from lakegate.results.gate import GateReport

base_option = click.option(
    "--base", metavar="REF", help="The branch to merge into.  [default: the pull request's, or the default branch]"
)


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@contracts_option
@base_option
@click.option(
    "--description-file",
    type=click.File("rb"),
    metavar="FILE",
    help="Read the pull request's description from a file.  [default: from the CI system]",
)
@click.option(
    "--tables",
    multiple=True,
    metavar="A,B",
    help="The affected tables, in place of those that the description declares.",
)
@click.option(
    "--scope",
    type=click.Choice([mode.value for mode in ScopeMode], case_sensitive=False),
    help="Which tables to add from the lineage, in place of the scope in the description.",
)
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write gate.json and gate.md here.",
)
@click.option("--all", "in_full", is_flag=True, help="Print every finding, table and change, with none folded.")
@format_option("markdown")
def gate(
    contracts: Path,
    base: str | None,
    description_file: BinaryIO | None,
    tables: tuple[str, ...],
    scope: str | None,
    save: Path | None,
    in_full: bool,
    output_format: str,
) -> None:
    """Report the tables that a change affects, and what it breaks.

    Compares the working tree, committed or not, with its merge base. Needs only git. Exits 1 if the
    change is blocked.

    \b
    Example:
      lakegate gate --base origin/main --scope downstream
    """
    if click.get_current_context().invoked_subcommand:
        return
    ci = find_ci(os.environ)
    description = _description(description_file, ci)
    if tables:
        description = replace(description, tables=tuple(split_names(",".join(tables))))
    if scope:
        description = replace(description, scope_mode=ScopeMode(scope))
    report = run_gate(contracts, base_candidates(base, ci), description, os.environ, datetime.now(UTC).date())

    markdown = gate_markdown(report)
    if output_format == "json":
        print_json(report.to_dict())
    elif output_format == "markdown":
        click.echo(markdown.encode(), nl=False)
    else:
        print_lines(gate_lines(report, in_full))
    if save:
        _save(report, markdown, save)
    for command in ci.announce(report, markdown) if ci else ():
        click.echo(command.encode(), err=output_format != "text")
    raise SystemExit(report.status.exit_code)


@gate.command()
@click.argument("reports", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
def comment(reports: tuple[Path, ...]) -> None:
    """Create or update the comment on the pull request.

    REPORTS are Markdown files. A file that does not exist is skipped.

    \b
    Example:
      lakegate gate comment reports/gate.md reports/check.md
    """
    if (ci := find_ci(os.environ)) is None:
        raise UsageError("A comment can be written only from GitHub Actions or Azure Pipelines.")
    ci.keep_comment(comment_body(_text(path.read_bytes()) for path in reports if path.exists()))
    progress("The comment on the pull request is up to date.")


def _description(file: BinaryIO | None, ci: CiSystem | None) -> Description:
    if file:
        # Enough bytes, in any encoding, to tell that a description is past the limit.
        return parse_description(_text(file.read(4 * (MAX_LENGTH + 2))))
    return ci.description() if ci else Description()


def _text(data: bytes) -> str:
    return data.decode(detect_encoding(data), errors="replace")


def _save(report: GateReport, markdown: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "gate.json").write_bytes(msgspec.json.encode(report.to_dict()))
    (folder / "gate.md").write_text(markdown, encoding="utf-8")
