"""`lakegate init`, which writes metadata from a scan of the code and merges it into the existing files."""

from pathlib import Path
from typing import Any

from lakegate.contracts import Payload, read_metadata
from lakegate.contracts.files import file_kind
from lakegate.contracts.loading import decode_metadata
from lakegate.contracts.yaml_edits import edit_file, with_additions
from lakegate.contracts.yaml_text import comment
from lakegate.contracts.yaml_tree import parse_yaml
from lakegate.errors import UsageError
from lakegate.gate.git import GitError, Repository
from lakegate.gate.init.draft import MetadataDraft
from lakegate.results import InvalidMetadata, Severity
from lakegate.results.scan import InitReport
from lakegate.scanner.items.files import Files, item_paths, read_files, read_folder
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.name_resolution import NameResolver
from lakegate.scanner.scan import Scanner

_HEADINGS = {
    "table_registry": "A contract for each table, with the columns that the code shows. Add owners, keys and rules.",
    "subset_scope": "What is governed. Take a table out of this list to have the gate leave it alone.",
    "table_lineage": "The tables that are made directly from each table.",
    "notebook_outputs": "What each notebook writes.",
    "pipeline_outputs": "What each pipeline writes, itself or through what it starts.",
}


def scaffold(contracts: Path, dry_run: bool = False) -> InitReport:
    """Nothing is written unless every file can be."""
    payload = Payload.from_folder(contracts) if contracts.exists() else Payload(files={}, folder=contracts.as_posix())
    metadata, findings = decode_metadata(payload)
    if errors := [each for each in findings if each.severity is Severity.ERROR and each.code != "missing-file"]:
        raise InvalidMetadata(errors)
    root, files = _items_around(contracts)
    scan = Scanner().scan(files)
    draft = MetadataDraft(LineageGraph(scan, NameResolver([scan])), metadata)
    if not (draft.tables or metadata.contracts):
        raise UsageError(
            f"No notebook or pipeline in {root} writes a table whose name could be resolved. See `lakegate scan`."
        )

    edited = dict(_edited(contracts, payload, kind, data) for kind, data in draft.additions().items())
    texts = Payload.from_bytes(edited, payload.folder).files
    _, problems = read_metadata(Payload(files=payload.files | texts, folder=payload.folder))
    if unread := [each for each in problems if each.code in ("invalid-yaml", "duplicate-key")]:
        raise UsageError(f"{unread[0].file} is laid out in a way that init cannot add to, so nothing was written.")
    for name, content in () if dry_run else edited.items():
        (contracts / name).parent.mkdir(parents=True, exist_ok=True)
        (contracts / name).write_bytes(content)
    return InitReport(
        files=tuple(f"{payload.folder}/{name}" for name in edited),
        tables=tuple(draft.tables),
        edges=tuple(draft.edges),
        outputs=tuple((output.key, output.table) for output in draft.outputs),
        unresolved=len({site for each in scan.standalone.values() for site in each.unresolved}),
        errors=tuple(str(each) for each in problems if each.severity is Severity.ERROR),
    )


def _items_around(contracts: Path) -> tuple[Path, Files]:
    """Returns the root and the item files that the gate will see, under the same paths."""
    folder = next(each for each in contracts.resolve().parents if each.exists())
    try:
        repository = Repository.around(folder)
    except GitError:
        return folder, read_folder(folder)
    return repository.root, read_files(repository.root, item_paths(repository.working_files()))


def _edited(contracts: Path, payload: Payload, kind: str, additions: dict[str, Any]) -> tuple[str, bytes]:
    names = [name for name in payload.files if file_kind(name) == kind]
    name = next(
        (name for name in names if "/" not in name), f"{names[0].split('/')[0]}/new.yml" if names else f"{kind}.yml"
    )
    if name not in payload.files:
        return name, with_additions(comment(_HEADINGS[kind]), additions).encode()
    tree = parse_yaml(payload.files[name], lambda *_: None)
    if kind == "table_registry" and tree and tree.value and not tree.child("tables"):
        additions = additions["tables"]
    return name, edit_file(contracts / name, lambda text: with_additions(text, additions))
