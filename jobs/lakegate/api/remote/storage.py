"""Reading Delta tables in OneLake with deltalake, and no JVM."""

import sys
from functools import partial

from lakegate.api.remote.connection import Connection
from lakegate.api.remote.target import by_ids, relocated
from lakegate.contracts import Metadata
from lakegate.contracts.settings import Environment, Location
from lakegate.errors import UsageError
from lakegate.evidence.reader import DeltaReader
from lakegate.evidence.records import Records
from lakegate.fabric.hosts import ONELAKE, onelake_api_url
from lakegate.fabric.sign_in import sign_in
from lakegate.fabric.tokens import STORAGE
from lakegate.lakehouse.directory import Directory
from lakegate.lakehouse.locations import root_of


def signed_in() -> Connection:
    return Connection.using(sign_in(None, partial(print, file=sys.stderr)))


def records_in_onelake(connection: Connection, metadata: Metadata, environment: Environment) -> Records:
    """Names are looked up only if no URL can hold them, so that access to OneLake is otherwise enough."""

    def reachable(location: Location) -> Location:
        try:
            root_of(location, metadata.project)
        except UsageError:
            return by_ids(connection.directory, location)
        return location

    def folders(url: str) -> list[str]:
        return [entry.name for entry in connection.onelake.entries(url) if entry.is_folder]

    options = {"bearer_token": connection.tokens.get(STORAGE), "use_fabric_endpoint": "true"}
    if (endpoint := onelake_api_url()) != ONELAKE:
        options |= {"endpoint": endpoint, "allow_http": str(endpoint.startswith("http:")).lower()}
    directory = Directory(metadata, relocated(environment, reachable), folders)
    return Records(DeltaReader(directory, options), directory)
