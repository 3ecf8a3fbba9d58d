"""`lakegate.yml`: the environments, event sinks and orchestrators of a project."""

import lakegate.contracts  # noqa: F401 (the two packages import each other, which works only in this order)
