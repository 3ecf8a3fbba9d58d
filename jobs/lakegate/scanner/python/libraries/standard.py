"""The parts of Python's standard library that table names and functions commonly pass through."""

import ast
import json
import posixpath
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod
from string import Template

import yaml

from lakegate.scanner.located_text import check_length, edited
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries import regex
from lakegate.scanner.python.libraries.builtin import each_result
from lakegate.scanner.python.libraries.configuration import OpenFile
from lakegate.scanner.python.libraries.containers import call_dict, make_dict
from lakegate.scanner.python.libraries.plain_data import from_plain, to_plain
from lakegate.scanner.python.objects import Class, Function, Instance, Method, Partial
from lakegate.scanner.python.operators import check_size, elements, sequence
from lakegate.scanner.python.strings import text_of
from lakegate.scanner.values import UNKNOWN_VALUE, DictValue, LibraryName, ListValue, Value, derived, either

ARGV = object()
"""The key of a job's command line among the session's settings."""
_FACTORIES: dict[str, type[ListValue | DictValue]] = {"list": ListValue, "set": ListValue, "dict": DictValue}


def call_function(module: str, call: Call) -> Value:
    handler = _FUNCTIONS.get(f"{module}.{call.name}")
    return handler(call) if handler else NotImplemented


def call_pool(receiver: Value, call: Call) -> Value:
    """An executor or pool runs what it is given, so the arguments are known."""
    function = call.arg(0, "fn", "func")
    if not isinstance(function, Function | Method | Partial):
        return NotImplemented
    if call.name == "submit":
        return _Future(call.apply(function, *call.args[1:], **call.kwargs))
    if call.name in ("map", "imap", "imap_unordered"):
        return each_result(call, function, *call.args[1:])
    if call.name == "starmap":
        return sequence(
            call.session.branches, [call.apply(function, *elements(row)[0]) for row in elements(call.arg(1))[0]]
        )
    return NotImplemented


class _Future(LibraryModel):
    def __init__(self, result: Value) -> None:
        self._result = result

    def call(self, call: Call) -> Value:
        return self._result if call.name == "result" else UNKNOWN_VALUE


class _Template(LibraryModel):
    def __init__(self, call: Call) -> None:
        self._text = call.text(0, "template")

    def call(self, call: Call) -> Value:
        given = call_dict(call)
        shown = {key: text if isinstance(text := text_of(value), str) else HOLE for key, value in given.items()}
        check_length(len(self._text) + self._text.count("$") * max(map(len, shown.values()), default=0))
        template = Template(self._text)
        return edited(self._text, template.safe_substitute(dict.fromkeys(template.get_identifiers(), HOLE) | shown))


class _ArgumentParser(LibraryModel):
    """Options that take one value, and positional arguments."""

    def __init__(self, call: Call) -> None:
        self._added: list[Call] = []

    def call(self, call: Call) -> Value:
        if call.name == "add_argument":
            self._added.append(call)
        if call.name not in ("parse_args", "parse_known_args"):
            return self
        argv = call.session.settings.get(ARGV, [HOLE, HOLE])[1:]
        words = [part for word in argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
        options = dict(zip(words, [*words[1:], HOLE], strict=False))
        loose = (word for word, before in zip(words, ["", *words], strict=False) if "-" not in (word[:1], before[:1]))
        parsed = DictValue()
        for added in self._added:
            flags = [added.text(index) for index in range(len(added.args))] or [HOLE]
            given = next((options[flag] for flag in flags if flag in options), None)
            value = given if flags[0].startswith("-") else next(loose, None)
            name = added.kwargs.get("dest", max(flags, key=len).lstrip("-").replace("-", "_"))
            is_plain = not {"action", "nargs"} & added.kwargs.keys()
            parsed[str(name)] = (value or added.kwargs.get("default") or UNKNOWN_VALUE) if is_plain else UNKNOWN_VALUE
        return Instance(parsed) if call.name == "parse_args" else (Instance(parsed), UNKNOWN_VALUE)


def _reduce(call: Call) -> Value:
    values, is_complete = elements(call.arg(1))
    result, *rest = [*call.args[2:3], *values] or [UNKNOWN_VALUE]
    for value in rest if is_complete else rest or [result]:
        combined = call.apply(call.arg(0), result, value)
        result = combined if is_complete else either([result, combined])
    return result


def _product(call: Call) -> Value:
    columns = [elements(iterable) for iterable in call.args]
    check_size(prod(len(values) for values, _ in columns))
    rows = list(product(*(values for values, _ in columns)))
    return sequence(call.session.branches, rows, not all(is_complete for _, is_complete in columns))


def _chain(call: Call) -> Value:
    iterables, are_all = elements(call.arg(0)) if call.name == "from_iterable" else (call.args, not call.spread)
    values: list[Value] = []
    for iterable in iterables:
        found, is_complete = elements(iterable)
        values += found
        are_all &= is_complete
        check_size(len(values))
    return sequence(call.session.branches, values, not are_all)


def _from_keys(call: Call) -> Value:
    keys, is_complete = elements(call.arg(0))
    return make_dict(call, sequence(call.session.branches, [(key, call.arg(1)) for key in keys], not is_complete))


def _decoded(decode: Callable[[str], object], call: Call) -> Value:
    text = file.text if isinstance(file := call.arg(0), OpenFile) else call.text(0)
    call.session.branches.budget.spend(len(text) // (2 if decode is _plain_yaml else 20))
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, yaml.YAMLError):
        return from_plain(decode(text))
    return derived(call.args)


def _plain_yaml(text: str) -> object:
    if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
        raise ValueError("aliases can make a short text stand for a vast value")
    return yaml.safe_load(text)


def _dumps(call: Call) -> Value:
    text = json.dumps(to_plain(call.arg(0), call.session.branches), default=lambda _: HOLE, ensure_ascii=False)
    check_length(len(text))
    return text


def _join_path(call: Call) -> Value:
    parts = [call.text(index) for index in range(len(call.args))]
    check_length(sum(map(len, parts)))
    return posixpath.join("", *parts)


def _as_dict(call: Call) -> Value:
    return make_dict(call, value.attributes) if isinstance(value := _replaced(call), Instance) else value


def _replaced(call: Call) -> Value:
    """A copy of a dataclass, with any changes that are asked for."""
    old = call.arg(0)
    if not isinstance(old, Instance) or not old.of or call.spread:
        return derived(call.values)
    fields = {name: call.evaluator.attribute(old, name, call) for name in old.of.fields}
    return Instance(call.session.branches.new(DictValue(fields | call.kwargs)), old.of)


def _default_dict(call: Call) -> Value:
    made = make_dict(call, call.arg(1, default=()), call.kwargs)
    factory = call.arg(0)
    module, _, name = factory.path.rpartition(".") if isinstance(factory, LibraryName) else ("", "", "")
    made.makes = _FACTORIES.get(name) if module == "builtins" else None
    made.partial |= made.makes is None
    return made


def _named_tuple(call: Call) -> Value:
    names = call.arg(1, "field_names")
    fields = names.replace(",", " ").split() if isinstance(names, str) else elements(names)[0]
    return Class(DictValue(), fields=tuple(name for name in fields if isinstance(name, str)))


def _field(call: Call) -> Value:
    factory = call.kwargs.get("default_factory")
    return call.apply(factory) if factory else call.kwargs.get("default", UNKNOWN_VALUE)


def _thread(call: Call) -> Value:
    named = call.kwargs.get("kwargs")
    named = {key: value for key, value in named.items() if isinstance(key, str)} if isinstance(named, dict) else {}
    call.apply(call.kwargs.get("target"), *elements(call.kwargs.get("args", ()))[0], **named)
    return UNKNOWN_VALUE


def _copy(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, list):
        return sequence(call.session.branches, value, not elements(value)[1])
    return make_dict(call, value) if isinstance(value, dict) else value


_FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    "functools.partial": lambda call: Partial(call.arg(0), tuple(call.args[1:]), call.kwargs),
    "functools.reduce": _reduce,
    "itertools.product": _product,
    **dict.fromkeys(("itertools.chain", "itertools.chain.from_iterable"), _chain),
    "builtins.dict.fromkeys": _from_keys,
    "typing.cast": lambda call: call.arg(1, "val"),
    **dict.fromkeys(("json.loads", "json.load"), partial(_decoded, json.loads)),
    "ast.literal_eval": partial(_decoded, ast.literal_eval),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), partial(_decoded, _plain_yaml)),
    "json.dumps": _dumps,
    "urllib.parse.quote": lambda call: call.text(0, "string"),
    "joblib.delayed": lambda call: call.arg(0, "function"),
    **dict.fromkeys(("os.path.join", "posixpath.join", "pathlib.Path", "pathlib.PurePosixPath"), _join_path),
    **dict.fromkeys(("os.path.abspath", "os.path.normpath"), lambda call: call.text(0, "path")),
    "os.path.basename": lambda call: posixpath.basename(call.text(0)),
    "os.path.dirname": lambda call: posixpath.dirname(call.text(0)) or HOLE,
    "os.path.splitext": lambda call: posixpath.splitext(call.text(0)),
    **dict.fromkeys(("os.getenv", "os.environ.get"), lambda call: call.arg(1, "default") or UNKNOWN_VALUE),
    "textwrap.dedent": lambda call: edited(call.text(0), textwrap.dedent(call.text(0))),
    "inspect.cleandoc": lambda call: call.text(0),  # Indents mean nothing to SQL.
    "string.Template": _Template,
    "argparse.ArgumentParser": _ArgumentParser,
    **dict.fromkeys((f"re.{name}" for name in regex.METHODS), regex.call_function),
    "re.compile": regex.compile_pattern,
    "collections.defaultdict": _default_dict,
    "dataclasses.asdict": _as_dict,
    "dataclasses.replace": _replaced,
    "asyncio.to_thread": lambda call: call.apply(call.arg(0), *call.args[1:], **call.kwargs),
    "concurrent.futures.as_completed": lambda call: call.arg(0, "fs"),
    "collections.namedtuple": _named_tuple,
    "dataclasses.field": _field,
    "threading.Thread": _thread,
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _copy),
    **dict.fromkeys(("collections.OrderedDict", "pyspark.sql.Row", "pyspark.sql.types.Row"), call_dict),
    "types.SimpleNamespace": lambda call: Instance(call_dict(call)),
    **dict.fromkeys(("tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm"), lambda call: call.arg(0, "iterable")),
}
