"""One module for each orchestrator, named after its `Provider`. No code outside this package is specific to one."""

from importlib import import_module
from typing import Any

from lakegate.config.orchestration import Provider
from lakegate.orchestration.providers.base import Credentials, OrchestrationProvider

__all__ = ["Credentials", "OrchestrationProvider", "provider_type"]


def provider_type(provider: Provider) -> type[OrchestrationProvider[Any]]:
    """`AdfProvider` in `adf.py`. A provider `dbt_cloud` would be `DbtCloudProvider` in `dbt_cloud.py`."""
    name = provider.title().replace("_", "")
    found: type[OrchestrationProvider[Any]] = getattr(import_module(f"{__name__}.{provider}"), f"{name}Provider")
    return found
