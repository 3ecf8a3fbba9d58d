"""An eventstream, as the writer of its lakehouse destinations. Its columns are those of its events, so unknown."""

from lakegate.workspace.items.located_json import parse_object
from lakegate.workspace.items.lookups import Lookups
from lakegate.workspace.items.model import Launch, Reading
from lakegate.workspace.items.transfers import Destination, table_in, transfer
from lakegate.workspace.model import UNKNOWN_PART, Place, WriteKind


def read_eventstream(launch: Launch, lookups: Lookups) -> Reading:
    item = launch.item
    scripts = []
    for destination in lookups.parse(parse_object, lookups.text(item.path)).each("destinations"):
        settings = destination.at("properties")
        if destination.text("type").lower() == "lakehouse" and (table := settings.text("deltaTable")):
            name = table_in(lookups.store(settings.text("itemId")) or UNKNOWN_PART, settings.text("schema"), table)
            at = Place(item.path, settings.line_of("deltaTable"))
            scripts.append(transfer(None, Destination(name, at, WriteKind.APPEND)))
    return Reading(item, tuple(scripts))
