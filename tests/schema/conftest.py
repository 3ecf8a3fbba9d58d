from tests.publishing.conftest import balance, table

__all__ = ["balance", "table"]
