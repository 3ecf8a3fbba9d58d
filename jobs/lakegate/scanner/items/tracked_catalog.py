"""Records what reading an item looks up in the catalog, to tell whether the result is valid for another revision."""

from collections.abc import Callable, Iterable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from lakegate.scanner.items.catalog import ItemCatalog, valid_id
from lakegate.scanner.items.files import MAX_FILE_BYTES
from lakegate.scanner.items.located_json import UnreadableItem

P = ParamSpec("P")
T = TypeVar("T")

ParseCache = dict[tuple[object, ...], Any]
"""The result of each parser for each text."""


class TrackedCatalog:
    def __init__(self, catalog: ItemCatalog, parsed: ParseCache) -> None:
        self._catalog, self._parsed = catalog, parsed
        self.answers: list[tuple[Callable[[ItemCatalog], object], object]] = []

    def ask(self, question: Callable[Concatenate[ItemCatalog, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        answer = question(self._catalog, *args, **kwargs)
        self.answers.append((lambda catalog: question(catalog, *args, **kwargs), answer))
        return answer

    def text(self, path: str) -> str:
        if (text := self.ask(ItemCatalog.text, path)) is None:
            raise UnreadableItem(f"the file is larger than {MAX_FILE_BYTES // 2**20} MB")
        return text

    def parse(self, parser: Callable[..., T], *arguments: object) -> T:
        """Parses a text only once, however many revisions hold it and however many items ask for it."""
        key = (parser, *arguments)
        if key not in self._parsed:
            self._parsed[key] = parser(*arguments)
        parsed: T = self._parsed[key]
        return parsed

    def derive(self, build: Callable[..., T], *arguments: object) -> T:
        """Builds what several items share, such as a model, and builds it again only if what it looked up differs."""
        derived: _Derived[T] = self._parsed.setdefault((build, *arguments), _Derived(build, arguments, self._parsed))
        return self.ask(derived)

    def store(self, guid: str | None, name: str | None = None) -> str | None:
        """Returns the name of a lakehouse or warehouse in the repository, or else the name or id that was given."""
        guid = valid_id(guid)
        return (self.ask(ItemCatalog.store_with_id, guid) if guid else None) or name or guid


class _Derived(Generic[T]):
    def __init__(self, build: Callable[..., T], arguments: tuple[object, ...], parsed: ParseCache) -> None:
        self._build, self._arguments, self._parsed = build, arguments, parsed
        self._built: list[tuple[TrackedCatalog, T]] = []
        self._by_catalog: dict[ItemCatalog, T] = {}

    def __call__(self, catalog: ItemCatalog) -> T:
        if catalog not in self._by_catalog:
            valid = [result for tracked, result in self._built if same_answers(tracked.answers, catalog)]
            if not valid:
                tracked = TrackedCatalog(catalog, self._parsed)
                self._built.append((tracked, self._build(tracked, *self._arguments)))
            self._by_catalog[catalog] = valid[0] if valid else self._built[-1][1]
        return self._by_catalog[catalog]


def same_answers(answers: Iterable[tuple[Callable[[ItemCatalog], object], object]], catalog: ItemCatalog) -> bool:
    return all(question(catalog) == answer for question, answer in answers)
