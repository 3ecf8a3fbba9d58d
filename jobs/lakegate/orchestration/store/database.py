"""Transactions on SQLite or PostgreSQL. Every wait is bounded, and no error repeats the URL."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from zlib import crc32

from alembic import command, config, util
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

from lakegate.errors import LakegateError, UsageError, require_extra

WAIT_SECONDS = 5
_MIGRATION_LOCK = int.from_bytes(b"lakegate")
_MIGRATING = Lock()
"""Alembic keeps its context in module variables."""


class StoreUnavailable(LakegateError):
    """The database cannot be reached, or is too busy. Nothing was changed."""


class Database:
    def __init__(self, url: str | URL, prepare: Callable[[Connection], None]) -> None:
        """Nothing connects yet. The first transaction that works is preceded by the migrations and by `prepare`."""
        self._engine = _engine(url)
        self._prepare = prepare
        self._is_ready = False
        self._initializing = Lock()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            if not self._is_ready:
                self._initialize()
            with self._engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            raise StoreUnavailable(f"The store cannot be used: {self._reason(error)}.") from None

    def close(self) -> None:
        self._engine.dispose()

    def _initialize(self) -> None:
        """One thread migrates for all. If each did so in turn, the last would time out on the migration lock."""
        if not self._initializing.acquire(timeout=WAIT_SECONDS):
            raise StoreUnavailable("The store cannot be used: it is still being opened.")
        try:
            if not self._is_ready:
                with self._engine.begin() as connection:
                    _migrate(connection)
                    self._prepare(connection)
                self._is_ready = True
        finally:
            self._initializing.release()

    def _reason(self, error: Exception) -> str:
        if not isinstance(error, exc.DBAPIError):
            return "every connection to it is busy"
        reason = str(error.orig).partition("\n")[0].rstrip(".")
        return reason.replace(password, "***") if (password := self._engine.url.password) else reason


def insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that can say what to do on a conflict."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def lock(connection: Connection, name: str) -> None:
    """Until the transaction ends, no other can lock this name, which need not have a row yet."""
    _advisory_lock(connection, crc32(name.encode()))


def _advisory_lock(connection: Connection, key: int) -> None:
    if connection.dialect.name == "postgresql":  # On SQLite, each transaction locks the whole database.
        connection.execute(select(func.pg_advisory_xact_lock(key)))


def _engine(text: str | URL) -> Engine:
    advice = "The store's URL is postgresql://user:password@host/database, or sqlite:///file."
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise UsageError(advice) from None
    if url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or ""):
        return _postgresql(url)
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return _sqlite(url)
    raise UsageError(f"{advice} An @ in a password is written %40.")


def _postgresql(url: URL) -> Engine:
    require_extra("postgres", "psycopg", "A PostgreSQL store")
    limits = f"-c lock_timeout={WAIT_SECONDS}s -c statement_timeout=30s -c idle_in_transaction_session_timeout=30s"
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={
            "connect_timeout": WAIT_SECONDS,
            "tcp_user_timeout": 30_000,
            "options": " ".join([limits, *url.normalized_query.get("options", ())]),
        },
        pool_pre_ping=True,
        pool_timeout=WAIT_SECONDS,
    )


def _sqlite(url: URL) -> Engine:
    engine = create_engine(
        url.set(drivername="sqlite"),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        # Threads then queue for the one connection, where SQLite's own lock would let one of them starve.
        pool_size=1,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
    )
    # A transaction that reads first cannot wait for the write lock later, so each takes it at once.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _migrate(connection: Connection) -> None:
    _advisory_lock(connection, _MIGRATION_LOCK)
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        with _MIGRATING:
            command.upgrade(settings, "head")
    except util.CommandError:
        raise StoreUnavailable("The store was written by a newer Lakegate than this one. Upgrade it.") from None
