from dataclasses import dataclass
from typing import Self

from lakegate.fabric.client.items import ItemResolver
from lakegate.fabric.client.onelake import OneLake
from lakegate.fabric.client.rest import FabricApi
from lakegate.fabric.client.tokens import Tokens


@dataclass(frozen=True)
class Connection:
    """Fabric and OneLake, as one identity sees them."""

    tokens: Tokens
    api: FabricApi
    resolver: ItemResolver
    onelake: OneLake

    @classmethod
    def using(cls, tokens: Tokens) -> Self:
        api = FabricApi(tokens)
        return cls(tokens, api, ItemResolver(api), OneLake(tokens))
