"""A contract's `diff`: which differences between two copies of its table do not count."""

from decimal import Decimal
from typing import Annotated

from lakegate.contracts.model_fields import MetadataModel


class DiffSettings(MetadataModel, frozen=True, kw_only=True):
    ignore: Annotated[tuple[str, ...], "Columns that are not compared."] = ()
    absolute: Annotated[dict[str, Decimal], "By column, how far two numbers may be apart and count as equal."] = {}
    relative: Annotated[dict[str, Decimal], "The same, as a share of the larger number, such as 1e-6."] = {}
    unordered: Annotated[tuple[str, ...], "Arrays in which the order does not count."] = ()
