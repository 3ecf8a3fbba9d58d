"""A copy of what was stored in format 1.

silver.orders took orders 1 to 5 as batch `monday`. Orders 3, 4 and 5 had no status: 3 was replayed, 4 was discarded
and 5 is held. Batch `tuesday` (order 6, and 7 with no status) reached the table, but its publisher died before it could
record that. bronze.orders, which has all seven, failed a check. The alerts are still owed to a sink. One Airflow run
has triggered a suite.
"""

import json
import shutil
from contextlib import closing, contextmanager
from pathlib import Path

from lakegate.contracts import load_metadata
from lakegate.fabric.client.secrets import Secrets
from lakegate.orchestration.providers import Credentials
from lakegate.orchestration.store import open_store
from lakegate.orchestration.watcher import Watcher
from lakegate.server.app import create_app
from tests.support import cli

FORMAT_1 = Path(__file__).with_name("format_1")
RUN_ID = "00000000-0000-4000-8000-000000000001"
"""Of the check."""


class Stored:
    def __init__(self, folder):
        self.folder, self.contracts = folder, folder / "contracts"
        shutil.copytree(FORMAT_1 / "contracts", self.contracts)
        shutil.unpack_archive(FORMAT_1 / "lakehouse.zip", folder / "lake")
        (folder / ".lake").mkdir()
        shutil.copy(FORMAT_1 / "orchestration.db", folder / ".lake")
        self.metadata = load_metadata(self.contracts)

    def json(self, *words):
        return json.loads(cli.lakegate(*words, "--contracts", self.contracts, "--format", "json").stdout)

    @contextmanager
    def store(self):
        store = open_store(self.metadata)
        with closing(store.database):
            yield store

    @contextmanager
    def server(self):
        with self.store() as store:
            watcher = Watcher(self.metadata, store, "prod", Credentials(Secrets(), None), None, print)
            yield create_app(self.metadata, store, watcher=watcher)
