"""Opens the evidence tables in OneLake with deltalake, which needs no JVM."""

import sys
from functools import partial

from lakegate.config.settings import Environment, Location
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.evidence.reader import DeltaReader
from lakegate.evidence.records import Records
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.hosts import ONELAKE, onelake_api_url, onelake_blob_url
from lakegate.fabric.client.sign_in import sign_in
from lakegate.fabric.client.tokens import STORAGE
from lakegate.fabric.target import by_ids, relocated
from lakegate.lakehouse.locations import root_of
from lakegate.lakehouse.resolver import TableResolver


def default_connection() -> Connection:
    return Connection.using(sign_in(None, partial(print, file=sys.stderr)))


def records_in_onelake(connection: Connection, metadata: Metadata, environment: Environment) -> Records:
    """A name is resolved through Fabric's API only if it cannot go in a URL. Otherwise OneLake access is enough."""

    def reachable(location: Location) -> Location:
        try:
            root_of(location, metadata.project)
        except UsageError:
            return by_ids(connection.resolver, location)
        return location

    def folders(url: str) -> list[str]:
        return [entry.name for entry in connection.onelake.entries(url) if entry.is_folder]

    options = {"bearer_token": connection.tokens.get(STORAGE), "use_fabric_endpoint": "true"}
    if onelake_api_url() != ONELAKE:
        endpoint = onelake_blob_url()
        options |= {"endpoint": endpoint, "allow_http": str(endpoint.startswith("http:")).lower()}
    resolver = TableResolver(metadata, relocated(environment, reachable), folders, declared_as=environment)
    return Records(DeltaReader(resolver, options), resolver)
