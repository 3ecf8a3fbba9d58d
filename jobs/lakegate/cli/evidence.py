from datetime import timedelta
from pathlib import Path

import click
from rich.text import Text

from lakegate.audit.folder import write_evidence
from lakegate.audit.period import period
from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.errors import LakegateError
from lakegate.evidence.access import open_environment
from lakegate.reports.escaping import one_line
from lakegate.reports.text_table import text_table_lines


@click.command()
@click.option(
    "--from", "first", required=True, metavar="TIME", help="The start: a day or a time, in UTC unless it has a zone."
)
@click.option("--to", "last", required=True, metavar="TIME", help="The end: a day, which is included, or a time.")
@click.option(
    "--output",
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder.  [default: evidence-FROM-to-TO]",
)
@click.option(
    "--samples",
    type=click.IntRange(1, 1000),
    default=3,
    metavar="N",
    show_default=True,
    help="How many publications of each final table to trace back to their sources.",
)
@contracts_option
@lakehouse_option
@env_option
@format_option()
def evidence(
    first: str,
    last: str,
    output: Path | None,
    samples: int,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
) -> None:
    """Write a period's evidence for an auditor.

    The folder has an HTML index, CSV files and their hashes, and no cell values. Exits 3 if it is incomplete.

    \b
    Example:
      lakegate evidence --from 2026-10-01 --to 2026-12-31 --env prod --output audit-q4
    """
    chosen_period = period(first, last)
    folder = output or Path(
        f"evidence-{chosen_period.start.date()}-to-{(chosen_period.end - timedelta.resolution).date()}"
    )
    metadata = load_metadata(contracts)
    records = open_environment(metadata, env, lakehouse)
    progress("Reading the evidence...")
    manifest, sha256, sections = write_evidence(records, metadata, chosen_period, folder, samples=samples)
    if output_format == "json":
        print_json(manifest.to_dict() | {"folder": str(folder), "manifest_sha256": sha256})
    else:
        rows = [[f"{sheet.name}.csv", count, sheet.summary] for _, sheet, _, count in sections]
        print_lines([*text_table_lines(["file", "rows", "summary"], rows), Text()])
        print_lines(Text(f"Incomplete: {one_line(omission)}", "red") for omission in manifest.omissions)
        click.echo(f"Keep the SHA-256 hash of manifest.json apart from the folder: {sha256}")
        print_lines([Text(one_line(f"Open {folder / 'index.html'}"), "bold")])
    raise SystemExit(LakegateError.exit_code if manifest.omissions else 0)
