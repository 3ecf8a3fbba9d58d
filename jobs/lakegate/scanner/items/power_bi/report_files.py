"""The visuals, filters and measures of a report, in one form for PBIR and the older `report.json`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lakegate.scanner.items.files import file_name, parent
from lakegate.scanner.items.located_json import Json, UnreadableItem, objects_in, parse_json
from lakegate.scanner.located_text import LocatedText, typed_at
from lakegate.scanner.model import SourceLine, Unresolved

_FIELD_KINDS = ("Column", "Measure", "PropertyVariationSource")
_NEEDED_IN = ("query", "prototypeQuery", "filter")
_MAX_TITLE_LENGTH = 120


class FieldUse(NamedTuple):
    table: str
    names: tuple[str, ...]
    """A column or a measure, or a hierarchy and its level."""
    line: int
    is_needed: bool
    """Whether it is in a query or an applied filter. Formatting and empty filters may outlive their fields."""


class ReportPart(NamedTuple):
    """A visual, or the filters of a page or of the report."""

    detail: str
    at: SourceLine
    fields: list[FieldUse]


class ReportMeasure(NamedTuple):
    table: str
    name: str
    formula: LocatedText


class ReportContents:
    def __init__(self, files: Mapping[str, Json]) -> None:
        self.parts: list[ReportPart] = []
        self.measures: list[ReportMeasure] = []
        self.unresolved: list[Unresolved] = []
        page_names = {parent(path): _page_name(files[path]) for path in files if file_name(path) == "page.json"}
        for path, content in files.items():
            match file_name(path):
                case "report.json" if "sections" in content:
                    self._add_legacy(content, path)
                case "report.json":
                    self._add("report filters", path, content.at("filterConfig"))
                case "reportextensions.json":
                    self._add_measures(content, path)
                case "page.json":
                    self._add(f"{_page_name(content)}: page filters", path, content)
                case "visual.json":
                    page, visual = parent(parent(parent(path))), content.at("visual")
                    title = _title(visual, visual.at("visualContainerObjects"))
                    self._add(f"{page_names.get(page) or page.rpartition('/')[2]}: {title}", path, content)

    def _add_legacy(self, report: Json, path: str) -> None:
        for extension in objects_in(self._embedded(report, "config", path).get("modelExtensions")):
            self._add_measures(extension, path, report.line_of("config"))
        self._add("report filters", path, self._embedded(report, "filters", path), report.line_of("filters"))
        for page in report.each("sections"):
            name = _page_name(page)
            self._add(f"{name}: page filters", path, self._embedded(page, "filters", path), page.line_of("filters"))
            for container in page.each("visualContainers"):
                config, filters = (self._embedded(container, key, path) for key in ("config", "filters"))
                visual = config.at("singleVisual")
                title = _title(visual, visual.at("vcObjects"))
                self._add(f"{name}: {title}", path, [visual, filters], container.line_of("config"))

    def _embedded(self, holder: Json, key: str, path: str) -> Json:
        """The older format keeps JSON inside strings. A list of filters is returned inside an object."""
        try:
            value = parse_json(holder.text(key)) if holder.text(key).strip() else holder.get(key)
        except UnreadableItem as error:
            reason = error.reason.replace("the file", f"the text of `{key}`")
            self.unresolved.append(Unresolved(SourceLine(path, holder.line_of(key)), reason, may_write=False))
            return Json()
        return value if isinstance(value, Json) else Json([(key, value)])

    def _add(self, detail: str, path: str, content: object, line: int | None = None) -> None:
        if fields := [each._replace(line=line or each.line) for each in fields_in(content)]:
            self.parts.append(ReportPart(detail, SourceLine(path, fields[0].line), fields))

    def _add_measures(self, extension: Json, path: str, line: int | None = None) -> None:
        for table in extension.each("entities"):
            for measure in table.each("measures"):
                formula = typed_at(measure.text("expression"), path, (line or measure.line_of("expression"),))
                self.measures.append(ReportMeasure(table.text("name"), measure.text("name"), formula))


def fields_in(content: object) -> Iterator[FieldUse]:
    """Yields each field that is named anywhere in the JSON: in a query, a filter, a sort or a formatting rule."""
    pending: list[tuple[object, dict[str, str], bool]] = [(content, {}, False)]
    while pending:
        node, aliases, is_needed = pending.pop()
        if isinstance(node, list):
            pending += ((each, aliases, is_needed) for each in reversed(node))
        elif isinstance(node, Json):
            if sources := node.each("From"):
                aliases = aliases | {each.text("Name"): each.text("Entity") for each in sources}
            for field in (node.at(kind) for kind in _FIELD_KINDS if kind in node):
                if table := _table_of(field, aliases):
                    yield FieldUse(table, (field.text("Property"),), field.line_of("Property"), is_needed)
            if level := node.get("HierarchyLevel") and node.at("HierarchyLevel"):
                hierarchy = level.at("Expression", "Hierarchy")
                if table := _table_of(hierarchy, aliases):
                    names = hierarchy.text("Hierarchy"), level.text("Level")
                    yield FieldUse(table, names, level.line_of("Level"), is_needed)
            # A selector says which series a colour is for, and outlives the field without harm.
            inside = ((key, each) for key, each in reversed(node.items()) if key != "selector")
            pending += ((each, aliases, is_needed or key in _NEEDED_IN) for key, each in inside)


def _table_of(field: Json, aliases: Mapping[str, str]) -> str:
    """Gives no name for a field of a subquery."""
    source = field.at("Expression", "SourceRef")
    return source.text("Entity") or aliases.get(source.text("Source"), "")


def _page_name(page: Json) -> str:
    return page.text("displayName") or page.text("name")


def _title(visual: Json, settings: Json) -> str:
    """A visual without a title is called by its type and its first field."""
    literals = (each.at("properties", "text", "expr", "Literal").text("Value") for each in settings.each("title"))
    if title := " ".join(next(literals, "")[1:-1].replace("''", "'").split()):
        return title[:_MAX_TITLE_LENGTH]
    first = next(fields_in([visual.get("query"), visual.get("prototypeQuery")]), None)
    return (visual.text("visualType") or "visual") + (f" of {first.names[-1]}" if first else "")
