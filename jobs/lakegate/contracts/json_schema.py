"""The JSON Schema that gives editors completion and hover text, derived from the models."""

from typing import Any, get_args, get_origin

from msgspec import Struct

from lakegate.contracts.files import FILE_MODELS
from lakegate.contracts.model_fields import alternatives, keys_of
from lakegate.contracts.scalars import ScalarParser


def json_schema() -> dict[str, Any]:
    """One schema for every metadata file: their top-level keys do not overlap."""
    sections = {key: value for model in FILE_MODELS.values() for key, value in _object(model)["properties"].items()}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Lakegate metadata",
        "type": ["object", "null"],
        "properties": sections,
        "additionalProperties": False,
    }


def _object(model: type[Struct]) -> dict[str, Any]:
    keys = keys_of(model)
    required = [name for name, key in keys.items() if key.required]
    properties = {
        name: ({"description": key.description} if key.description else {})
        | _schema(key.annotation, may_be_empty=not key.required)
        for name, key in keys.items()
    }
    described = {"type": "object", "properties": properties, "additionalProperties": False}
    return described | ({"required": required} if required else {})


def _schema(annotation: Any, may_be_empty: bool = False) -> dict[str, Any]:
    allowed, nullable = alternatives(annotation)
    choices = [choice for each in allowed for choice in _choices(each)]
    if nullable or may_be_empty:
        choices.append({"type": "null"})
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _choices(annotation: Any) -> list[dict[str, Any]]:
    if isinstance(annotation, ScalarParser):
        return [annotation.schema]
    if annotation is Any:
        return [{}]
    if get_origin(annotation) is tuple:
        item = _schema(get_args(annotation)[0])
        return [{"type": "array", "items": item}, *([] if "properties" in item else [item])]
    if get_origin(annotation) is dict:
        return [{"type": "object", "additionalProperties": _schema(get_args(annotation)[1], may_be_empty=True)}]
    return [_object(annotation)]
