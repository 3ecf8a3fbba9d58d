from pathlib import Path

import click

from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import Payload, read_metadata
from lakegate.reports.findings_text import finding_line, severity_counts
from lakegate.results import Findings, InvalidMetadata
from lakegate.wording import counted


@click.command()
@contracts_option
@format_option()
def lint(contracts: Path, output_format: str) -> None:
    """Validate the contracts folder, and report every problem.

    \b
    Example:
      lakegate lint --contracts contracts
    """
    try:
        metadata, findings = read_metadata(Payload.from_folder(contracts))
        summary = f"{counted(len(metadata.contracts), 'contract')}: {severity_counts(findings)}."
    except InvalidMetadata as unreadable:
        findings = list(unreadable.findings)
        summary = f"The metadata could not be read: {severity_counts(findings)}."
    result = Findings(findings=tuple(findings))
    if output_format == "json":
        print_json(result.to_dict())
    else:
        print_lines([*map(finding_line, findings), summary])
    raise SystemExit(result.status.exit_code)
