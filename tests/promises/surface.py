"""All that people's programs may rely on, a line for each. To add what is new to surface.txt:

python -m tests.promises.surface
"""

import inspect
import json
import pkgutil
import tempfile
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import get_args

import click
from msgspec import Struct

import lakegate
from lakegate import results, runner
from lakegate.cli import main
from lakegate.contracts.files import FILE_MODELS
from lakegate.contracts.model_fields import alternatives, keys_of
from lakegate.evidence.tables import TABLES
from lakegate.quarantine.schema import OWN_COLUMNS
from tests.promises.printed import printed_json
from tests.promises.stored import RUN_ID, Stored
from tests.support import cli

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("surface.txt")
READINGS = {
    "history": ["history"],
    "history TABLE": ["history", "silver.orders"],
    "history --check": ["history", "silver.orders", "--check", "not_null:status"],
    "history --run": ["history", "--run", RUN_ID],
    "trace": ["trace", "silver.orders"],
    "reconcile": ["reconcile"],
    "quarantine list": ["quarantine", "list"],
}


def commands(command=main, name="lakegate"):
    yield f"command {name}"
    for parameter in command.params:
        for spelling in (*parameter.opts, *parameter.secondary_opts):
            yield f"command {name} {spelling if isinstance(parameter, click.Option) else spelling.upper()}"
            yield from (f"command {name} {spelling}={choice}" for choice in getattr(parameter.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), f"{name} {child}")


def arguments(name, function):
    """A new argument is compatible only if it is optional, and moves no other."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield f"python {name} requires ({', '.join(each.name for each in parameters if each.default is each.empty)})"
    for position, each in enumerate(parameters):
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"python {name}({each.name}{default}) {'by name' if each.kind is each.KEYWORD_ONLY else position}"


def python_api():
    for name in lakegate.__all__:
        yield f"python {name}"
        if inspect.isclass(exported := getattr(lakegate, name)) and issubclass(exported, Exception):
            yield from (f"python {name} is {base.__name__}" for base in exported.__bases__)
    yield from arguments("connect", lakegate.connect)
    yield from arguments("runner.run_job", runner.run_job)
    for name, method in inspect.getmembers(lakegate.Lake, inspect.isfunction):
        if not name.startswith("_"):
            yield from arguments(f"Lake.{name}", method)


def result_fields():
    """They are both attributes and fields of JSON."""
    for module in pkgutil.iter_modules(results.__path__, f"{results.__name__}."):
        for name, model in inspect.getmembers(import_module(module.name), inspect.isclass):
            if model.__module__ == module.name and issubclass(model, Struct):
                yield from (f"result {name}.{field}" for field in dir(model) if not field.startswith("_"))
            elif model.__module__ == module.name and issubclass(model, Enum):
                yield from (f"result {name}={member.value}" for member in model)


def json_fields(stored):
    for name, words in READINGS.items():
        yield from (f"json {name}: {path}" for path in _paths(stored.json(*words)))
    for name, words in {"lint": ["--contracts", stored.contracts], "scan": [ROOT / "notebooks"]}.items():
        printed = json.loads(cli.lakegate(name, *words, "--format", "json").stdout)
        yield from (f"json {name}: {path}" for path in _paths(printed))
    for name, printed in printed_json(stored.folder / "more").items():
        yield from (f"json {name}: {path}" for path in _paths(printed))


def _paths(value, prefix=""):
    if isinstance(value, list):
        yield from (path for item in value for path in _paths(item, prefix))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            if key not in ("parameters", "files", "versions"):  # Their keys are data.
                yield from _paths(inner, f"{prefix}{key}.")


def routes(stored):
    with stored.server() as app:
        yield from (f"route {method} {route.path}" for route in app.routes for method in route.methods)


def columns():
    for table in TABLES:
        yield from (f"column {table.TABLE}.{name} {kind}" for name, kind in table.columns().items())
    yield from (f"column quarantine.{name} {kind}" for name, kind in OWN_COLUMNS.items())


def metadata_keys(annotation, prefix):
    for each in alternatives(annotation)[0]:
        if inspect.isclass(each) and issubclass(each, Struct):
            for name, key in keys_of(each).items():
                yield f"key {prefix} {name}"
                yield from metadata_keys(key.annotation, f"{prefix} {name}")
        for inner in get_args(each):
            yield from metadata_keys(inner, prefix)


def surface(stored):
    return {
        *commands(),
        *python_api(),
        *result_fields(),
        *json_fields(stored),
        *routes(stored),
        *columns(),
        *(key for file, model in FILE_MODELS.items() for key in metadata_keys(model, file)),
    }


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        lines = sorted(pinned() | surface(Stored(Path(folder))))
    PINNED.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
