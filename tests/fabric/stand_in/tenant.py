"""A stand-in for Fabric on loopback: sign-in, the REST API and OneLake, on a clock that only pauses move."""

import time

from tests.fabric.stand_in.api import Api
from tests.fabric.stand_in.entra import CLIENT_ID, CLIENT_SECRET, TENANT_ID, Entra
from tests.fabric.stand_in.onelake import OneLake


class Clock:
    """Takes the place of the `time` module. Jobs do their work while the client pauses."""

    time = staticmethod(time.time)

    def __init__(self):
        self.now = 0.0
        self.pauses = []
        self.on_tick = lambda: None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.pauses.append(seconds)
        self.now += seconds
        self.on_tick()


class Tenant:
    """It starts with the workspace `Sales Prod`, which has two lakehouses, behind a page of other workspaces."""

    def __init__(self, certificate, folder):
        folder.mkdir(exist_ok=True)
        self.clock = Clock()
        self.entra = Entra(self.clock, certificate)
        self.api = Api(self.clock, self.entra)
        self.onelake = OneLake(self.entra, self.api, folder)
        self.jobs = self.api.jobs
        self.servers = (self.entra, self.api, self.onelake)
        *_, self.workspace = map(self.api.add_workspace, ("Finance", "Marketing", "Sales Prod"))
        self.silver = self.api.add_item(self.workspace, "Lakehouse", "lh_silver")
        self.quality = self.api.add_item(self.workspace, "Lakehouse", "lh_quality")
        self.variables = {
            "AZURE_AUTHORITY_HOST": self.entra.url,
            "AZURE_TENANT_ID": TENANT_ID,
            "AZURE_CLIENT_ID": CLIENT_ID,
            "AZURE_CLIENT_SECRET": CLIENT_SECRET,
            "FABRIC_API_BASE_URL": f"{self.api.url}/v1",
            "ONELAKE_DFS_BASE_URL": self.onelake.url,
            "IDENTITY_ENDPOINT": f"{self.entra.url}/managed-identity",
            "IDENTITY_HEADER": "not the right one",
            "REQUESTS_CA_BUNDLE": str(certificate.path),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def turn_on_schemas(self, lakehouse):
        lakehouse.has_schemas = True
        self.onelake.local(f"{lakehouse.url}/Tables/dbo").mkdir(parents=True)

    def writes(self):
        """The requests so far that change something. To read a definition takes a POST."""
        requests = (*self.api.requests, *self.onelake.requests)
        return [each for each in requests if each.method != "GET" and not each.path.endswith("/getDefinition")]

    def forget_requests(self):
        for server in self.servers:
            server.requests.clear()

    def close(self):
        for server in self.servers:
            server.close()
        return [violation for server in self.servers for violation in server.violations]
