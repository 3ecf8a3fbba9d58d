"""Finding workspaces and items. Fabric has no look-up by name, so lists are fetched once and searched here."""

from collections.abc import Sequence
from typing import Any, TypeVar

from lakegate.fabric.client.errors import FabricError, NotFound
from lakegate.fabric.client.rest import FabricApi, Reply, parse
from lakegate.guids import is_guid
from lakegate.wording import did_you_mean, listed


class Workspace(Reply, frozen=True, kw_only=True):
    id: str
    display_name: str
    capacity_id: str | None = None


class Item(Reply, frozen=True, kw_only=True):
    id: str
    display_name: str
    type: str
    workspace_id: str

    @property
    def path(self) -> str:
        return f"workspaces/{self.workspace_id}/items/{self.id}"

    @property
    def typed_path(self) -> str:
        """Where the routes are that only this type of item has."""
        return f"workspaces/{self.workspace_id}/{self.type.lower()}s/{self.id}"

    @property
    def reference(self) -> dict[str, str]:
        return {"referenceType": "ById", "itemId": self.id, "workspaceId": self.workspace_id}


Named = TypeVar("Named", Workspace, Item)


class ItemResolver:
    """The workspaces and items that one identity can see."""

    def __init__(self, api: FabricApi) -> None:
        self._api = api
        self._workspaces: dict[str, Workspace] = {}
        self._items: dict[tuple[str, str], list[Item]] = {}

    def workspace(self, name_or_id: str) -> Workspace:
        if name_or_id not in self._workspaces:
            found = self._fetch_workspace(name_or_id)
            self._workspaces |= {name_or_id: found, found.id: found}
        return self._workspaces[name_or_id]

    def find(self, workspace: str, item_type: str, name_or_id: str) -> Item | None:
        return _only_match(self.items(workspace, item_type), name_or_id, f"{item_type} items")

    def item(self, workspace: str, item_type: str, name_or_id: str, advice: str = "") -> Item:
        if item := self.find(workspace, item_type, name_or_id):
            return item
        advice = advice or did_you_mean(name_or_id, [item.display_name for item in self.items(workspace, item_type)])
        raise NotFound(f"Workspace {self.workspace(workspace).display_name} has no {item_type} {name_or_id}.{advice}")

    def items(self, workspace: str, item_type: str) -> list[Item]:
        key = self.workspace(workspace).id, item_type
        if key not in self._items:
            listing = self._api.pages(f"workspaces/{key[0]}/items?type={item_type}", Item)
            # Each lakehouse has a SQL endpoint of the same name.
            self._items[key] = [item for item in listing if item.type == item_type]
        return self._items[key]

    def create(self, workspace: str, item_type: str, name: str, **fields: Any) -> Item:
        workspace_id = self.workspace(workspace).id
        body = {"displayName": name, "type": item_type, **fields}
        item = parse(self._api.operate(f"workspaces/{workspace_id}/items", body, has_result=True), Item)
        self._items.pop((workspace_id, item_type), None)
        return item

    def _fetch_workspace(self, name_or_id: str) -> Workspace:
        if is_guid(name_or_id):
            return self._api.get(f"workspaces/{name_or_id.lower()}", Workspace)
        visible = list(self._api.pages("workspaces", Workspace))
        if workspace := _only_match(visible, name_or_id, "workspaces"):
            return workspace
        advice = did_you_mean(name_or_id, [each.display_name for each in visible])
        advice = advice or " If it exists, give this identity the Contributor role in it."
        raise NotFound(f"This identity sees no workspace {name_or_id}.{advice}")


def _only_match(candidates: Sequence[Named], name_or_id: str, plural: str) -> Named | None:
    wanted = name_or_id.casefold()
    matches = [each for each in candidates if wanted in (each.id.casefold(), each.display_name.casefold())]
    matches = [each for each in matches if each.display_name == name_or_id] or matches
    if len(matches) > 1:
        ids = listed(each.id for each in matches)
        raise FabricError(f"{len(matches)} {plural} are called {name_or_id}: {ids}. Give the id in place of the name.")
    return matches[0] if matches else None
