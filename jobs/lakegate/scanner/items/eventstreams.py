"""Reads an eventstream as the writer of its lakehouse destinations. The columns that it writes are unknown."""

from lakegate.scanner.items.copies import CopyDestination, table_in, transfer
from lakegate.scanner.items.located_json import parse_object
from lakegate.scanner.items.model import Invocation, ItemScan
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN_PART, SourceLine, WriteKind


def read_eventstream(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    scripts = []
    for destination in tracked.parse(parse_object, tracked.text(item.path)).each("destinations"):
        settings = destination.at("properties")
        if destination.text("type").lower() == "lakehouse" and (table := settings.text("deltaTable")):
            name = table_in(tracked.store(settings.text("itemId")) or UNKNOWN_PART, settings.text("schema"), table)
            at = SourceLine(item.path, settings.line_of("deltaTable"))
            scripts.append(transfer(None, CopyDestination(name, at, WriteKind.APPEND)))
    return ItemScan(item, tuple(scripts))
