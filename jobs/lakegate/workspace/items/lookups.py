"""What a reader may ask of a revision. The answers are kept, to tell whether its reading holds for another revision."""

from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec, TypeVar

from lakegate.workspace.items.catalog import Catalog, real_id
from lakegate.workspace.items.files import MAX_FILE_BYTES
from lakegate.workspace.items.located_json import Unreadable

P = ParamSpec("P")
T = TypeVar("T")

ParseCache = dict[tuple[object, ...], Any]
"""What each parser made of each text."""


class Lookups:
    def __init__(self, catalog: Catalog, parsed: ParseCache) -> None:
        self._catalog, self._parsed = catalog, parsed
        self.answers: list[tuple[Callable[[Catalog], object], object]] = []

    def ask(self, question: Callable[Concatenate[Catalog, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        answer = question(self._catalog, *args, **kwargs)
        self.answers.append((lambda catalog: question(catalog, *args, **kwargs), answer))
        return answer

    def text(self, path: str) -> str:
        if (text := self.ask(Catalog.text, path)) is None:
            raise Unreadable(f"the file is larger than {MAX_FILE_BYTES // 2**20} MB")
        return text

    def parse(self, parser: Callable[..., T], *arguments: object) -> T:
        """Once, however many revisions hold the text and however many items ask for it."""
        key = (parser, *arguments)
        if key not in self._parsed:
            self._parsed[key] = parser(*arguments)
        parsed: T = self._parsed[key]
        return parsed

    def store(self, guid: str | None, name: str | None = None) -> str | None:
        """A lakehouse or warehouse: by its name in the repository, or else by the name or id that was given."""
        guid = real_id(guid)
        return (self.ask(Catalog.store_with_id, guid) if guid else None) or name or guid


def same_answers(answers: Iterable[tuple[Callable[[Catalog], object], object]], catalog: Catalog) -> bool:
    return all(question(catalog) == answer for question, answer in answers)
