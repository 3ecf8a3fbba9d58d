"""Reads a report as a reader of the tables and columns that its visuals use through its semantic model."""

import re
from posixpath import normpath

from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import unresolved
from lakegate.scanner.items.files import REPORT_FILES, file_name
from lakegate.scanner.items.located_json import Json, UnreadableItem, parse_object
from lakegate.scanner.items.model import Invocation, ItemFolder, ItemScan, Script
from lakegate.scanner.items.power_bi.fields import Field, FieldKey, ModelFields, not_in_model
from lakegate.scanner.items.power_bi.report_files import ReportContents
from lakegate.scanner.items.power_bi.semantic_models import load_model
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import CodeSummary, SourceLine, Unresolved

_SETTING = re.compile(r'(?:^|;)\s*+([\w ]++)=\s*+(?:"([^"]*+)"|([^;]*+))')
_MODEL = "semanticmodel"


def read_report(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    reference = tracked.parse(parse_object, tracked.text(item.path)).at("datasetReference")
    if not (item.folder and (model := _model_of(reference, item.folder, tracked))):
        reason = "the report's semantic model is not in the repository"
        return ItemScan(item, (unresolved(SourceLine(item.path, reference.line), reason, may_write=False),))
    contents = tracked.derive(_load_report, item.folder)
    own = {FieldKey.of("", each.name): Field(each.table, (each.formula,)) for each in contents.measures}
    fields = ModelFields(tracked.derive(load_model, model).fields | own)
    usages, used, sites = [], [], list(contents.unresolved)
    for part in contents.parts:
        keys = {each: fields.find(each.table, *each.names) for each in part.fields}
        absent = {(each.table, each.names[-1]): each.line for each in reversed(keys) if not keys[each]}
        sites += (not_in_model(SourceLine(part.at.file, line), *name) for name, line in absent.items())
        used += (found := list(dict.fromkeys(filter(None, keys.values()))))
        usages.append(fields.usage(part.detail, part.at, found))
    sites += (site for site in fields.unresolved if file_name(site.at.file) in REPORT_FILES)
    code = CodeSummary(reads=fields.reads_under(used), usages=tuple(usages), unresolved=tuple(dict.fromkeys(sites)))
    return ItemScan(item, (Script(code, uses_endpoint=True),))


def _load_report(tracked: TrackedCatalog, folder: ItemFolder) -> ReportContents:
    files, sites = {}, []
    for path in tracked.ask(ItemCatalog.contents, folder):
        try:
            if file_name(path) in REPORT_FILES and "/staticresources/" not in f"/{path.lower()}":
                files[path] = tracked.parse(parse_object, tracked.text(path))
        except UnreadableItem as error:
            sites.append(Unresolved(SourceLine(path, error.line), error.reason, may_write=False))
    contents = ReportContents(files)
    contents.unresolved += sites
    return contents


def _model_of(reference: Json, report: ItemFolder, tracked: TrackedCatalog) -> ItemFolder | None:
    """A report names its model by a relative path, or by a connection with the model's id or name."""
    if relative := reference.at("byPath").text("path"):
        folder = tracked.ask(ItemCatalog.folder_at, normpath(report.file(relative.replace("\\", "/"))))
    else:
        connection = reference.at("byConnection")
        pairs = _SETTING.findall(connection.text("connectionString"))
        settings = {key.strip().lower(): quoted or bare.strip() for key, quoted, bare in pairs}
        guid, name = connection.text("pbiModelDatabaseName") or settings.get("semanticmodelid", ""), "initial catalog"
        item = tracked.ask(ItemCatalog.item_with_id, guid, report.path)
        folder = (
            item.folder if item else tracked.ask(ItemCatalog.folder_named, _MODEL, settings.get(name, ""), report.path)
        )
    return folder if folder and folder.type == _MODEL else None
