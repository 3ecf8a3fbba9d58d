from contextlib import suppress
from pathlib import Path
from threading import Event

import click
from msgspec import to_builtins

from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines
from lakegate.cli.watcher import log, open_watcher
from lakegate.contracts import load_metadata
from lakegate.contracts.scalars import as_utc
from lakegate.errors import UsageError
from lakegate.reports.escaping import one_line


@click.command()
@click.option("--once", is_flag=True, help="Poll now, wait for the checks, and exit. Without it, go on until stopped.")
@click.option(
    "--since", metavar="TIME", help="With --once: read pipeline runs from this time on, in UTC unless it has a zone."
)
@contracts_option
@lakehouse_option
@env_option
@format_option()
def poll(
    once: bool, since: str | None, contracts: Path, lakehouse: str | None, env: str | None, output_format: str
) -> None:
    """Check tables when pipelines finish, without a server.

    It asks the orchestrators which pipelines have finished, and runs the suites that are bound to them.
    With --once, it exits 1 if a suite in hard mode fails, and 3 if a poll fails or a suite cannot be run.

    \b
    Example:
      lakegate poll --once --env prod
    """
    if not once and (since or output_format != "text"):
        raise UsageError("--since and --format go with --once.")
    earliest = as_utc(since) if since else None
    watcher = open_watcher("poll", load_metadata(contracts), env, lakehouse)
    if not watcher.pollers:
        raise UsageError("There is nothing to poll. In lakegate.yml, give this environment orchestration.connections.")
    if not once:
        with watcher.in_background(on_timer=True), suppress(KeyboardInterrupt):
            log("Polling. Ctrl-C stops it.")
            Event().wait()
        return
    done = watcher.run_once(earliest)
    if output_format == "json":
        triggers = [{key: value for key, value in each.items() if key != "note"} for each in to_builtins(done.triggers)]
        print_json({"format": 1, "polls": to_builtins(done.polls), "triggers": triggers})
    else:
        print_lines(one_line(str(each)) for each in (*done.polls, *done.triggers))
    raise SystemExit(done.exit_code)
