import os
from contextlib import suppress
from pathlib import Path
from threading import Event

import click
from msgspec import to_builtins

from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines
from lakegate.cli.watcher import log, open_watcher
from lakegate.contracts import Metadata, load_metadata
from lakegate.contracts.scalars import as_utc
from lakegate.errors import UsageError
from lakegate.reports.escaping import one_line

_CI_VARIABLES = ("GITHUB_ACTIONS", "TF_BUILD", "GITLAB_CI")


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
    metadata = load_metadata(contracts)
    watcher = open_watcher("poll", metadata, env, lakehouse)
    if not watcher.is_watching:
        raise UsageError("Pipelines and their checks belong to an environment. Use --env in place of --lakehouse.")
    if not watcher.pollers:
        raise UsageError("There is nothing to poll. In lakegate.yml, give this environment orchestration.connections.")
    _refuse_a_store_that_ends_with_the_job(metadata)
    if not once:
        with watcher.in_background(on_timer=True), suppress(KeyboardInterrupt):
            log("Polling. Ctrl-C stops it.")
            Event().wait()
        return
    if any(
        each.watermark is None and (each.provider, each.env) in watcher.pollers for each in watcher.store.polls.all()
    ):
        log("This is the store's first poll. If every poll says so, the store is not kept, and runs are missed.")
    done = watcher.run_once(earliest)
    if output_format == "json":
        triggers = [{key: value for key, value in each.items() if key != "note"} for each in to_builtins(done.triggers)]
        print_json({"format": 1, "polls": to_builtins(done.polls), "triggers": triggers})
    else:
        print_lines(one_line(str(each)) for each in (*done.polls, *done.triggers))
    raise SystemExit(done.exit_code)


def _refuse_a_store_that_ends_with_the_job(metadata: Metadata) -> None:
    from lakegate.orchestration.store import URL_VARIABLE, default_file

    if any(map(os.environ.get, _CI_VARIABLES)) and (file := default_file(metadata)) and not file.exists():
        raise UsageError(
            "The default store is in the checkout, which is new in each CI job, so runs would be missed or checked "
            f"twice. Set {URL_VARIABLE} to a PostgreSQL database, or to sqlite:///FILE on a disk that is kept."
        )
