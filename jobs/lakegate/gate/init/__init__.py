"""`lakegate init`, which writes metadata from a scan of the code and merges it into the existing files."""

from pathlib import Path

from lakegate.contracts import read_metadata
from lakegate.contracts.loading import decode_metadata
from lakegate.errors import UsageError
from lakegate.gate.git import GitError, Repository
from lakegate.gate.init.draft import MetadataDraft
from lakegate.gate.init.files import MetadataFiles
from lakegate.gate.init.outdated import OutdatedDrafts
from lakegate.results import InvalidMetadata, Severity
from lakegate.results.gate_init import InitReport
from lakegate.scanner.items.files import Files, item_paths, read_files, read_folder
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.name_resolution import NameResolver
from lakegate.scanner.scan import Scanner


def scaffold(contracts: Path, dry_run: bool = False, update: bool = False) -> InitReport:
    """Nothing is written unless every file can be."""
    files = MetadataFiles(contracts)
    metadata, findings = decode_metadata(files.payload)
    if errors := [each for each in findings if each.severity is Severity.ERROR and each.code != "missing-file"]:
        raise InvalidMetadata(errors)
    root, items = _items_around(contracts)
    scan = Scanner().scan(items)
    graph = LineageGraph(scan, NameResolver([scan]))
    draft = MetadataDraft(graph, metadata)
    if not (draft.tables or metadata.contracts):
        raise UsageError(
            f"No notebook or pipeline in {root} writes a table whose name could be resolved. See `lakegate scan`."
        )
    outdated = OutdatedDrafts(draft, metadata, root) if update else None
    if outdated:
        files.change(metadata, outdated.edits, outdated.additions)
        draft = MetadataDraft(graph, decode_metadata(files.payload)[0])
    for kind, additions in draft.additions().items():
        files.add(kind, additions)

    _, problems = read_metadata(files.payload)
    if unread := [each for each in problems if each.code in ("invalid-yaml", "duplicate-key")]:
        raise UsageError(f"{unread[0].file} is laid out in a way that init cannot add to, so nothing was written.")
    if not dry_run:
        files.write()
    return InitReport(
        files=tuple(f"{metadata.payload.folder}/{name}" for name in files.edited),
        tables=tuple(draft.tables),
        edges=tuple(draft.edges),
        outputs=tuple((output.key, output.table) for output in draft.outputs),
        updated=tuple(outdated.updated if outdated else ()),
        removed=tuple(outdated.removed if outdated else ()),
        kept=tuple(outdated.kept if outdated else ()),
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
