"""The `lakegate` command. Each command is a module that reads its options, calls the library and prints."""

from importlib import import_module
from typing import Any

import click

from lakegate.cli.output import print_error
from lakegate.errors import LakegateError
from lakegate.version import __version__
from lakegate.wording import did_you_mean

_COMMANDS = (
    *("demo", "init", "lint", "scan", "impact", "gate", "diff", "contract"),
    *("check", "backtest", "profile", "schema", "quarantine", "reconcile"),
    *("history", "trace", "evidence", "events", "housekeep"),
    *("deploy", "doctor", "serve", "poll"),
)
"""Each command is the function of that name in the module of that name."""


class _Commands(click.Group):
    """Imports only the command that is run, and turns Lakegate's errors into a message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"There is no command {args[0]!r}.{did_you_mean(args[0], _COMMANDS)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LakegateError as error:
            print_error(error)
            ctx.exit(error.exit_code)
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted.", err=True)
            ctx.exit(LakegateError.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            print_error(error)
            ctx.exit(LakegateError.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="lakegate")
def main() -> None:
    """Data contracts for Microsoft Fabric lakehouses.

    \b
    Example:
      lakegate demo    # see it work on an example lakehouse
      lakegate init    # start in your own repository
    """
