"""A copy of what a release stored.

In format 1, silver.orders took orders 1 to 5 as batch `monday`. Orders 3, 4 and 5 had no status: 3 was replayed, 4 was
discarded and 5 is held. Batch `tuesday` (order 6, and 7 with no status) reached the table, but its publisher died
before it could record that. bronze.orders, which has all seven, failed a check. The alerts are still owed to a sink.
One Airflow run has triggered a suite.

In format 2, silver.orders took orders 1 to 3 at sequence 1 as `monday`, and holds 3. `tuesday` deleted order 2 at
sequence 5. silver.prices has the history of jam, which cost 4 on 2 and 3 March and 5 on the 5th. Its batch `week_2` was
blocked. Both tables then passed a check.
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
FORMAT_2 = Path(__file__).with_name("format_2")
RUN_ID = "00000000-0000-4000-8000-000000000001"
"""Of the check in format 1."""


class Stored:
    def __init__(self, folder, original=FORMAT_1):
        self.folder, self.contracts = folder, folder / "contracts"
        shutil.copytree(original / "contracts", self.contracts)
        shutil.unpack_archive(original / "lakehouse.zip", folder / "lake")
        (folder / ".lake").mkdir()
        shutil.copy(original / "orchestration.db", folder / ".lake")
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
