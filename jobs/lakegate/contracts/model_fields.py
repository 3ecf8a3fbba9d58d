"""The base class of the metadata models, and their annotations as the decoder and the JSON Schema read them."""

from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from msgspec import Struct, structs

from lakegate.contracts.scalars import SCALAR_PARSERS, ScalarParser
from lakegate.wording import did_you_mean, listed


class MetadataModel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A mapping in a metadata file. Defaults stay out of its hash, so that a new key changes no stored hash."""


class ModelKey(NamedTuple):
    attribute: str
    annotation: Any
    required: bool
    description: str


@cache
def keys_of(model: type[Struct]) -> dict[str, ModelKey]:
    """Returns a model's keys as they are written in YAML. A string in `Annotated` is the key's description."""
    hints = get_type_hints(model, include_extras=True)
    keys = {}
    for field in structs.fields(model):
        notes = [note for note in getattr(hints[field.name], "__metadata__", ()) if isinstance(note, str)]
        keys[field.encode_name] = ModelKey(field.name, hints[field.name], field.required, " ".join(notes))
    return keys


def alternatives(annotation: Any) -> tuple[list[Any], bool]:
    """Returns the scalar parsers and plain types that an annotation allows, and whether it also allows None."""
    if get_origin(annotation) is Annotated:
        inner, *notes = get_args(annotation)
        parsers = [note for note in notes if isinstance(note, ScalarParser)]
        return (parsers, False) if parsers else alternatives(inner)
    if get_origin(annotation) in (Union, UnionType):
        members = get_args(annotation)
        return [each for one in members if one is not NoneType for each in alternatives(one)[0]], NoneType in members
    if isinstance(annotation, type) and issubclass(annotation, StrEnum):
        return [_enum_parser(annotation)], False
    return [SCALAR_PARSERS.get(annotation, annotation)], False


def _enum_parser(choices: type[StrEnum]) -> ScalarParser:
    words = [choice.value for choice in choices]

    def parse(text: str) -> StrEnum:
        if text.lower() not in words:
            raise ValueError(f"{text!r} is not one of {listed(words, 'or')}.{did_you_mean(text, words)}")
        return choices(text.lower())

    return ScalarParser(parse, {"enum": words})
