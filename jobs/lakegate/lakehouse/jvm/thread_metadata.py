"""Commit metadata for the commits that one thread makes with a session that other threads share.

Delta takes a commit's metadata from a session setting, which every thread sees. But Spark expands `${prefix:key}` in a
setting each time it is read. So the setting refers to a prefix of ours, behind which is a Java `ThreadLocal`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Any

from lakegate.lakehouse.jvm.session import COMMIT_METADATA, SKIP_EMPTY_COMMITS

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# A commit that changes no row must be made all the same: its absence would mean that the write failed.
_SETTINGS = {COMMIT_METADATA: "${lakegate:metadata}", SKIP_EMPTY_COMMITS: "false"}
_GUARD = Lock()


class _SessionSettings:
    """One session's settings, changed for as long as any thread needs them."""

    def __init__(self, session: SparkSession) -> None:
        self.users = 0
        self._session = session
        self._earlier = {key: session.conf.get(key, None) for key in _SETTINGS}
        self.thread_local = getattr(session._jvm, "java.lang.ThreadLocal")()
        provider = _config_provider(session, self.thread_local, self._earlier[COMMIT_METADATA] or "")
        session._jsparkSession.sessionState().conf().reader().bind("lakegate", provider)
        for key, value in _SETTINGS.items():
            session.conf.set(key, value)

    def restore(self) -> None:
        for key, earlier in self._earlier.items():
            if earlier is None:
                self._session.conf.unset(key)
            else:
                self._session.conf.set(key, earlier)


_BINDINGS: dict[str, _SessionSettings] = {}


@contextmanager
def thread_commit_metadata(session: SparkSession, metadata: str) -> Iterator[None]:
    key = session._jsparkSession.sessionUUID()
    with _GUARD:
        binding = _BINDINGS[key] = _BINDINGS.get(key) or _SessionSettings(session)
        binding.users += 1
    outer = binding.thread_local.get()
    try:
        binding.thread_local.set(metadata)
        yield
    finally:
        binding.thread_local.set(outer)
        with _GUARD:
            binding.users -= 1
            if not binding.users:
                _BINDINGS.pop(key).restore()


def _config_provider(session: Any, thread_local: Any, otherwise: str) -> Any:
    """`_ => Option(requireNonNullElse(threadLocal.get, otherwise))`, from method handles as the wheel has no JAR."""
    jvm, gateway = session._jvm, session.sparkContext._gateway
    handles = jvm.java.lang.invoke.MethodHandles

    def java_class(name: str) -> Any:
        return jvm.org.apache.spark.util.Utils.classForName(name, True, False)

    def array(element_type: Any, *items: Any) -> Any:
        made = gateway.new_array(element_type, len(items))
        for index, item in enumerate(items):
            made[index] = item
        return made

    def method(owner: str, name: str, arguments: int) -> Any:
        types = array(jvm.java.lang.Class, *[java_class("java.lang.Object")] * arguments)
        return handles.publicLookup().unreflect(java_class(owner).getMethod(name, types))

    value = method("java.lang.ThreadLocal", "get", 0).bindTo(thread_local)
    fallback = method("java.util.Objects", "requireNonNullElse", 2)
    value = handles.filterReturnValue(value, handles.insertArguments(fallback, 1, array(jvm.Object, otherwise)))
    value = handles.filterReturnValue(value, method("scala.Option", "apply", 1))
    value = handles.dropArguments(value, 0, array(jvm.java.lang.Class, java_class("java.lang.String")))
    provider = java_class("org.apache.spark.internal.config.ConfigProvider")
    return jvm.java.lang.invoke.MethodHandleProxies.asInterfaceInstance(provider, value)
