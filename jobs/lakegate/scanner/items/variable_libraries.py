"""The values of variable libraries. Git does not record which value set is active, so these are the defaults."""

from functools import partial

from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.files import file_name, parent
from lakegate.scanner.items.located_json import Json, UnreadableItem, parse_object
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN, Arguments, Unresolved
from lakegate.scanner.python.libraries.configuration import referenced_variable
from lakegate.scanner.session import ScanSession

Sites = dict[Unresolved, None]


def library_values(tracked: TrackedCatalog, name: str, near: str, unresolved: Sites | None = None) -> Arguments | None:
    """An empty default stands for a value that the value sets give. It is known if they agree on it."""
    if not (folder := tracked.ask(ItemCatalog.folder_named, "variablelibrary", name, near)):
        return None
    files = {}
    for path in (path for path in tracked.ask(ItemCatalog.contents, folder) if path.lower().endswith(".json")):
        try:
            files[path] = tracked.parse(parse_object, tracked.text(path))
        except UnreadableItem as error:
            if unresolved is not None:
                unresolved[error.site_in(path)] = None
            return None
    value_sets = (files[path] for path in files if file_name(parent(path)) == "valuesets")
    overrides = [override for each in value_sets for override in each.each("variableOverrides")]
    variables = files.get(folder.file("variables.json"), Json()).each("variables")
    return {each.text("name"): _value(each, overrides) for each in variables}


def variable_at(tracked: TrackedCatalog, reference: str, near: str, unresolved: Sites) -> object:
    """Gives the value of a reference such as `$(/**/settings/lakehouse_id)`, as a notebook would get it."""
    find = partial(library_values, tracked, near=near, unresolved=unresolved)
    return referenced_variable(reference, ScanSession(find_variables=find))


def _value(variable: Json, overrides: list[Json]) -> object:
    if (default := variable.get("value")) not in (None, ""):
        return default
    given = [each.get("value") for each in overrides if each.text("name") == variable.text("name")]
    return given[0] if given and given[0] not in (None, "") and given.count(given[0]) == len(given) else UNKNOWN
