"""Decodes a YAML tree into a model, and reports every problem instead of stopping at the first."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

from msgspec import Struct, structs

from lakegate.contracts.model_fields import alternatives, keys_of
from lakegate.contracts.scalars import BOOLEANS, ScalarParser
from lakegate.contracts.yaml_tree import MAX_DEPTH, TOO_DEEP, ReportProblem, YamlNode
from lakegate.wording import did_you_mean, listed

Model = TypeVar("Model", bound=Struct)
Decoder = Callable[[YamlNode, str, ReportProblem], Any]
"""Takes a node and the key that it stands under. Returns `_INVALID` once it has reported why."""

_INVALID: Any = object()
_NODE_KINDS: dict[type, str] = {dict: "keys and values", list: "a list", str: "a single value"}
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,99})(\.\d+)?(e[-+]?\d{1,2})?")


def decode(model: type[Model], node: YamlNode, report: ReportProblem) -> Model | None:
    """Returns the model without its invalid parts, or None if a required part is invalid."""
    decoded: Model = _decoder(model)(node, "The file", report)
    return None if decoded is _INVALID else decoded


@cache
def _decoder(annotation: Any) -> Decoder:
    allowed, nullable = alternatives(annotation)
    decoders = [_plain_decoder(each) for each in allowed]
    if len(decoders) == 1 and not nullable:
        return decoders[0]
    takes_list = get_origin(allowed[-1]) is tuple

    def decode_union(node: YamlNode, key: str, report: ReportProblem) -> Any:
        if node.value is None and nullable:
            return None
        # In the only other unions, a scalar comes first, and then a list or a mapping. One name may stand for a list.
        is_scalar = isinstance(node.value, str) and (not takes_list or node.value.lower() in BOOLEANS)
        return decoders[0 if is_scalar else -1](node, key, report)

    return decode_union


def _plain_decoder(annotation: Any) -> Decoder:
    if isinstance(annotation, ScalarParser):
        return _scalar_decoder(annotation)
    if annotation is Any:
        return _decode_anything
    if get_origin(annotation) is tuple:
        return _list_decoder(_decoder(get_args(annotation)[0]))
    if get_origin(annotation) is dict:
        return _mapping_decoder(*map(_decoder, get_args(annotation)))
    return _model_decoder(annotation)


def _wrong_kind(node: YamlNode, key: str, expected: str, report: ReportProblem) -> Any:
    found = _NODE_KINDS.get(type(node.value), "nothing")
    report("invalid-value", node.line, f"{key} should hold {expected}, but holds {found}.")
    return _INVALID


def _scalar_decoder(parser: ScalarParser) -> Decoder:
    def decode_scalar(node: YamlNode, key: str, report: ReportProblem) -> Any:
        if not isinstance(node.value, str):
            return _wrong_kind(node, key, "a single value", report)
        try:
            return parser.parse(node.value if parser.keeps_spaces else node.value.strip())
        except ValueError as error:
            problem = str(error)
            report("invalid-value", node.line, f"{key}: {problem}{'' if problem.endswith(('.', '?')) else '.'}")
            return _INVALID

    return decode_scalar


def _list_decoder(decode_item: Decoder) -> Decoder:
    def decode_list(node: YamlNode, key: str, report: ReportProblem) -> Any:
        if isinstance(node.value, dict):
            return _wrong_kind(node, key, "a list", report)
        items = node.value if isinstance(node.value, list) else [node]
        values = [decode_item(item, key, report) for item in items]
        if any(value is _INVALID for value in values):
            # Later findings are placed by index, so the tree must lose the same items.
            node.value = [item for item, value in zip(items, values, strict=True) if value is not _INVALID]
        return tuple(value for value in values if value is not _INVALID)

    return decode_list


def _mapping_decoder(decode_name: Decoder, decode_value: Decoder) -> Decoder:
    def decode_mapping(node: YamlNode, key: str, report: ReportProblem) -> Any:
        if not isinstance(node.value, dict):
            return _wrong_kind(node, key, "keys and values", report) if node.value else {}
        entries = {}
        lines: dict[str, int] = {}
        for written, child in node.value.items():
            name = decode_name(YamlNode(written, child.line), key, report)
            value = decode_value(child, written, report)
            if name is not _INVALID and _is_first(name.lower(), child, lines, report) and value is not _INVALID:
                entries[name] = value
        return entries

    return decode_mapping


def _model_decoder(model: type[Struct]) -> Decoder:
    keys = keys_of(model)
    fields = {name: (key.attribute, _decoder(key.annotation)) for name, key in keys.items()}
    required = [name for name, key in keys.items() if key.required]
    defaults = {field.name: field.default for field in structs.fields(model)}

    def decode_model(node: YamlNode, key: str, report: ReportProblem) -> Any:
        if node.value and not isinstance(node.value, dict):
            return _wrong_kind(node, key, f"keys such as {listed(list(keys)[:2])}", report)
        values = {}
        lines: dict[str, int] = {}
        given = set()
        for written, child in node.value.items() if isinstance(node.value, dict) else ():
            name = written.lower()
            if name not in fields:
                advice = did_you_mean(name, keys) or f" The keys here are {listed(keys, most=30)}."
                report("unknown-key", child.line, f"Unknown key {written}.{advice}")
            elif _is_first(name, child, lines, report) and child.value is not None:
                given.add(name)
                attribute, decode_field = fields[name]
                if (value := decode_field(child, name, report)) is not _INVALID:
                    # Only the default itself stays out of a hash, and spelling it out must not change the hash.
                    values[attribute] = defaults[attribute] if value == defaults[attribute] else value
        if missing := [name for name in required if name not in given]:
            report("missing-key", node.line, f"{key} needs {listed(missing, most=30)}.")
        return model(**values) if all(fields[name][0] in values for name in required) else _INVALID

    return decode_model


def _is_first(name: str, node: YamlNode, lines: dict[str, int], report: ReportProblem) -> bool:
    if name in lines:
        report("duplicate-key", node.line, f"{name} is given twice; also on line {lines[name]}.")
        return False
    lines[name] = node.line
    return True


def _decode_anything(node: YamlNode, key: str, report: ReportProblem, depth: int = 0) -> Any:
    """Decodes an untyped value. It is a number or a boolean only if JSON would read it as one."""
    if depth > MAX_DEPTH:
        report("past-limit", node.line, TOO_DEEP)
        return None
    if isinstance(node.value, dict):
        return {name: _decode_anything(child, key, report, depth + 1) for name, child in node.value.items()}
    if isinstance(node.value, list):
        return [_decode_anything(child, key, report, depth + 1) for child in node.value]
    if node.value is not None and not node.quoted and _JSON_SCALAR.fullmatch(node.value.lower()):
        return json.loads(node.value.lower())
    return node.value
