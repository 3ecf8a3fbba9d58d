"""Reads a report as a reader of the tables and columns that its visuals use through its semantic model."""

import re
from posixpath import normpath

from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import unresolved
from lakegate.scanner.items.files import REPORT_FILES, file_name
from lakegate.scanner.items.located_json import Json, UnreadableItem, parse_object
from lakegate.scanner.items.model import Invocation, ItemFolder, ItemScan, Presence, Reference, Script
from lakegate.scanner.items.power_bi.fields import Field, FieldKey, ModelFields, field_reference, not_in_model
from lakegate.scanner.items.power_bi.report_files import ReportContents
from lakegate.scanner.items.power_bi.semantic_models import load_model
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import CodeSummary, SourceLine
from lakegate.scanner.names import shown

_SETTING = re.compile(r'(?:^|;)\s*+([\w ]++)=\s*+(?:"([^"]*+)"|([^;]*+))')
_MODEL = "semanticmodel"


def read_report(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    reference = tracked.parse(parse_object, tracked.text(item.path)).at("datasetReference")
    name, folder = _model_of(reference, item.folder, tracked) if item.folder else ("", None)
    at = SourceLine(item.path, reference.line)
    to_model = Reference(f"the semantic model {shown(name)}", at, Presence.of(bool(folder)))
    if not folder:
        script = unresolved(at, "the report's semantic model is not in the repository", may_write=False)
        return ItemScan(item, (script,), references=(to_model,))
    contents, model = tracked.derive(_load_report, item.folder), tracked.derive(load_model, folder)
    own = {
        FieldKey.of("", each.name): Field(each.table, (each.formula,), detail=f"measure {each.name}")
        for each in contents.measures
    }
    fields = ModelFields(model.fields | own)
    usages, used, references, sites = [], [], [to_model], list(contents.unresolved)
    for part in contents.parts:
        keys = {each: fields.find(each.table, *each.names) for each in part.fields}
        absent = {(each.table, each.names[-1]): each.line for each in reversed(keys) if not keys[each]}
        sites += (not_in_model(SourceLine(part.at.file, line), *name) for name, line in absent.items())
        references += (
            field_reference(each.names[-1], SourceLine(part.at.file, each.line), bool(key), part.detail)
            for each, key in keys.items()
            if each.is_needed
        )
        used += (found := list(dict.fromkeys(filter(None, keys.values()))))
        usages.append(fields.usage(part.detail, part.at, found))
    sites += (site for site in fields.unresolved if file_name(site.at.file) in REPORT_FILES)
    references += (each for each in fields.references if file_name(each.at.file) in REPORT_FILES)
    is_whole = model.is_whole and not contents.unresolved
    code = CodeSummary(reads=fields.reads_under(used), usages=tuple(usages), unresolved=tuple(dict.fromkeys(sites)))
    return ItemScan(item, (Script(code, uses_endpoint=True),), references=tuple(references) if is_whole else ())


def _load_report(tracked: TrackedCatalog, folder: ItemFolder) -> ReportContents:
    files, sites = {}, []
    for path in tracked.ask(ItemCatalog.contents, folder):
        try:
            if file_name(path) in REPORT_FILES and "/staticresources/" not in f"/{path.lower()}":
                files[path] = tracked.parse(parse_object, tracked.text(path))
        except UnreadableItem as error:
            sites.append(error.site_in(path))
    contents = ReportContents(files)
    contents.unresolved += sites
    return contents


def _model_of(reference: Json, report: ItemFolder, tracked: TrackedCatalog) -> tuple[str, ItemFolder | None]:
    """A report names its model by a relative path, or by a connection with the model's id or name."""
    if written := reference.at("byPath").text("path"):
        folder = tracked.ask(ItemCatalog.folder_at, normpath(report.file(written.replace("\\", "/"))))
    else:
        connection = reference.at("byConnection")
        pairs = _SETTING.findall(connection.text("connectionString"))
        settings = {key.strip().lower(): quoted or bare.strip() for key, quoted, bare in pairs}
        guid = connection.text("pbiModelDatabaseName") or settings.get("semanticmodelid", "")
        name = settings.get("initial catalog", "")
        written = guid or name
        item = tracked.ask(ItemCatalog.item_with_id, guid, report.path)
        folder = item.folder if item else tracked.ask(ItemCatalog.folder_named, _MODEL, name, report.path)
    return written, folder if folder and folder.type == _MODEL else None
