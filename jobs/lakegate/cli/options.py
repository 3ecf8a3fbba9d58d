"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

contracts_option = click.option(
    "--contracts",
    type=click.Path(path_type=Path),
    default="contracts",
    envvar="METADATA_PATH",
    show_default=True,
    metavar="DIR",
    help="The folder of contracts.",
)
env_option = click.option("--env", metavar="NAME", help="An environment in lakegate.yml.  [default: $LAKEGATE_ENV]")
lakehouse_option = click.option(
    "--lakehouse", metavar="DIR", help="One folder that holds Tables/ and Files/, in place of --env."
)


def format_option(*more_formats: str) -> Callable[[Command], Command]:
    choices = click.Choice(["text", "json", *more_formats], case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choices, default="text", show_default=True, help="How to print the result."
    )


def combine_options(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate
