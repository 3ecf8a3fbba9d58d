"""Walking Spark's query plans, which are Scala objects."""

from typing import Any


def class_of(java_object: Any) -> str:
    return str(java_object.getClass().getSimpleName())


def items(sequence: Any) -> list[Any]:
    return [sequence.apply(index) for index in range(sequence.size())]
