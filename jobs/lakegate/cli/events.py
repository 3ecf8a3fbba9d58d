from pathlib import Path

import click
from msgspec import json

from lakegate.cli.options import contracts_option, env_option, format_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.errors import LakegateError
from lakegate.events.admin import UNDELIVERED, EventAdmin
from lakegate.events.message import DeliveryState, EventDelivery
from lakegate.reports.text_table import text_table_lines
from lakegate.wording import counted

_sink_option = click.option("--sink", metavar="NAME", help="Only the events for this sink.")
_wait_option = click.option(
    "--wait",
    type=click.IntRange(1, 3600),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the sinks.",
)


@click.group()
def events() -> None:
    """List, send and drop alerts and other events.

    Events are alerts, change notices, audit events and OpenLineage events. These commands need no Spark.

    \b
    Example:
      lakegate events list --env prod
    """


@events.command("list")
@click.option("--all", "every", is_flag=True, help="Also list the events that were sent or dropped.")
@_sink_option
@click.option(
    "--limit",
    type=click.IntRange(1, 100_000),
    default=50,
    show_default=True,
    metavar="N",
    help="How many events to list.",
)
@contracts_option
@env_option
@format_option()
def list_events(
    every: bool, sink: str | None, limit: int, contracts: Path, env: str | None, output_format: str
) -> None:
    """List the undelivered events, the newest first.

    \b
    Example:
      lakegate events list --all --sink data-team --env prod
    """
    found = EventAdmin.of(load_metadata(contracts), env, progress).deliveries(
        tuple(DeliveryState) if every else UNDELIVERED, sink, limit
    )
    _print(found, output_format, None if found else f"No events are {'on record' if every else 'undelivered'}.")


@events.command()
@_sink_option
@click.option("--refused", is_flag=True, help="Also send again the events that a sink refused.")
@_wait_option
@contracts_option
@env_option
@format_option()
def send(sink: str | None, refused: bool, wait: int, contracts: Path, env: str | None, output_format: str) -> None:
    """Send the undelivered events.

    It also sends the change notices that are due, and an alert if scheduled checks have stopped.
    Exits 3 if any event did not arrive.

    \b
    Example:
      lakegate events send --env prod
    """
    _print_sent(EventAdmin.of(load_metadata(contracts), env, progress, wait).send(sink, refused), output_format)


@events.command()
@click.argument("sink")
@click.option("--refused", is_flag=True, help="Only the events that the sink refused.")
@click.option("--reason", required=True, help="The reason, which is recorded.")
@contracts_option
@env_option
@format_option()
def drop(sink: str, refused: bool, reason: str, contracts: Path, env: str | None, output_format: str) -> None:
    """Give up on a sink's undelivered events. They stay on record.

    \b
    Example:
      lakegate events drop old-channel --reason "the channel is closed" --env prod
    """
    dropped = EventAdmin.of(load_metadata(contracts), env, progress).drop(sink, reason, refused)
    _print(dropped, output_format, f"{counted(len(dropped), 'event')} dropped.")


@events.command()
@click.option("--to", metavar="ADDRESS", help="The recipient, for an e-mail sink that has no `to` of its own.")
@_wait_option
@contracts_option
@env_option
@format_option()
def test(to: str | None, wait: int, contracts: Path, env: str | None, output_format: str) -> None:
    """Send a test event to each sink of alerts or audit events.

    Exits 3 if any did not arrive.

    \b
    Example:
      lakegate events test --to me@example.com --env prod
    """
    _print_sent(EventAdmin.of(load_metadata(contracts), env, progress, wait).test(to), output_format)


def _print_sent(deliveries: list[EventDelivery], output_format: str) -> None:
    sent = sum(each.state is DeliveryState.SENT for each in deliveries)
    _print(deliveries, output_format, f"{sent:,} of {counted(len(deliveries), 'event')} sent.")
    raise SystemExit(LakegateError.exit_code if sent < len(deliveries) else 0)


def _print(deliveries: list[EventDelivery], output_format: str, summary: str | None) -> None:
    rows = [each.to_dict() for each in deliveries]
    if output_format == "json":
        print_json({"format": 1, "events": [row | {"body": json.decode(row["body"])} for row in rows]})
        return
    shown = ("occurred_at", "sink", "state", "kind", "event_type", "summary", "error")
    cells = [[f"{row['occurred_at'][:19]}Z", *(row[name] for name in shown[1:])] for row in rows]
    print_lines(text_table_lines([name.replace("_", " ") for name in shown], cells) if rows else [])
    print_lines([summary] if summary else [])
