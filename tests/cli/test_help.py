import click
import pytest

from lakegate.cli import main
from tests.support import cli


def commands(command=main, path="lakegate"):
    yield pytest.param(command, path, id=path)
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), f"{path} {name}")


@pytest.mark.parametrize(("command", "path"), list(commands()))
def test_every_command_has_an_example_of_itself(command, path):
    assert path in command.help.partition("Example")[2]


@pytest.mark.parametrize("group", ["", "contract", "events", "quarantine"])
def test_no_summary_is_cut_short_on_a_narrow_terminal(group):
    listing = main.get_command(None, group) if group else main
    assert "..." not in listing.get_help(click.Context(listing, terminal_width=78)).partition("Commands:")[2]


def test_a_misspelt_command_is_offered_the_right_one():
    result = cli.lakegate("chek")
    assert (result.exit_code, "Did you mean check?" in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["lint", "gate", "check"])
def test_a_repository_without_contracts_is_sent_to_init(command, tmp_path):
    assert "`lakegate init`" in cli.lakegate(command, "--contracts", tmp_path / "contracts").stderr
