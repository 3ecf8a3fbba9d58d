"""The graph of tables: the declared lineage, with each edge marked by what the steps of a trace say of it."""

from collections.abc import Iterable
from enum import StrEnum

from lakegate.audit.versions import enclosing
from lakegate.contracts import Metadata
from lakegate.contracts.lineage import Lineage
from lakegate.results.trace import Origin, TraceStep


class EdgeState(StrEnum):
    OBSERVED = "observed"
    DECLARED = "declared"
    """No publication on record confirms or contradicts it."""
    UNDECLARED = "undeclared"
    UNOBSERVED = "unobserved"


class LineageGraph(Lineage):
    def __init__(self, metadata: Metadata, steps: Iterable[TraceStep]) -> None:
        """Of several publications to one table, the last in `steps` counts."""
        declared = metadata.lineage
        self.states = {
            (source, target): EdgeState.DECLARED
            for source, targets in declared.downstream.items()
            for target in targets
        }
        for target, step in {step.table: step for step in steps if step.origin is Origin.PUBLISH}.items():
            for read in sorted(step.inputs, key=lambda read: read.was_read):
                known = enclosing(read.table, declared.upstream.get(target, ()))
                source = known or enclosing(read.table, metadata.contracts) or read.table
                self.states[source, target] = EdgeState.OBSERVED if read.was_read else EdgeState.DECLARED
            self.states |= {(source, target): EdgeState.UNDECLARED for source in step.undeclared}
            self.states |= {(source, target): EdgeState.UNOBSERVED for source in step.unobserved}
        downstream: dict[str, list[str]] = {}
        for source, target in self.states:
            downstream.setdefault(source, []).append(target)
        super().__init__(downstream)
