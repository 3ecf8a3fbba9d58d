from datetime import timedelta
from pathlib import Path

import click
from rich.text import Text

from lakegate.api.audit.folder import write_evidence
from lakegate.api.audit.period import period
from lakegate.api.reading import located_environment, open_records
from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.errors import LakegateError
from lakegate.reports.escaping import one_line
from lakegate.reports.grid import grid_lines


@click.command()
@click.option("--from", "first", required=True, metavar="TIME", help="A day or a time, in UTC unless it has a zone.")
@click.option("--to", "last", required=True, metavar="TIME", help="A day, which is included, or a time.")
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
    show_default=True,
    help="How many publications of each final table to trace.",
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
    asked = period(first, last)
    folder = output or Path(f"evidence-{asked.start.date()}-to-{(asked.end - timedelta.resolution).date()}")
    metadata = load_metadata(contracts)
    records = open_records(metadata, env, lakehouse)
    env, _ = located_environment(metadata, env, lakehouse)
    progress("Reading the evidence...")
    manifest, sha256, sections = write_evidence(records, metadata, asked, folder, env=env, samples=samples)
    if output_format == "json":
        print_json(manifest.to_dict() | {"folder": str(folder), "manifest_sha256": sha256})
    else:
        rows = [[f"{sheet.name}.csv", count, sheet.summary] for _, sheet, _, count in sections]
        print_lines([*grid_lines(["file", "rows", "in short"], rows), Text()])
        print_lines(Text(f"Incomplete: {one_line(omission)}", "red") for omission in manifest.omissions)
        click.echo(f"Keep the SHA-256 hash of manifest.json apart from the folder: {sha256}")
        print_lines([Text(one_line(f"Open {folder / 'index.html'}"), "bold")])
    raise SystemExit(LakegateError.exit_code if manifest.omissions else 0)
