"""Any lineage and any numbers give a drawing that can be read."""

from datetime import UTC, datetime
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from lakegate.contracts.lineage import Lineage
from lakegate.results import Status
from lakegate.server.dashboard.charts import DataPoint, draw_chart
from lakegate.server.dashboard.lineage_layout import draw_lineage

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
tables = st.integers(0, 9).map(lambda number: "t" * (1 + 5 * number))


@seeded
@given(st.dictionaries(tables, st.lists(tables, max_size=4), min_size=3))
def test_boxes_never_overlap_and_arrows_point_right_even_with_cycles(downstream):
    own = next(iter(downstream))
    drawing = draw_lineage(own, Lineage(downstream))
    boxes = {box.table: box for box in drawing.boxes}
    assert {own, *downstream[own]} <= boxes.keys()
    for box in drawing.boxes:
        assert 0 <= box.x <= drawing.width - box.width
        assert 0 <= box.y <= drawing.height - box.height
    for one, other in combinations(sorted(drawing.boxes, key=lambda box: (box.x, box.y)), 2):
        assert one.x + one.width < other.x or one.y + one.height < other.y
    for arrow in drawing.arrows:
        assert arrow.target in downstream[arrow.source]
        assert boxes[arrow.source].x < boxes[arrow.target].x


@seeded
@given(st.lists(st.floats(-1e299, 1e299) | st.integers(-(2**63), 2**63), min_size=1, max_size=60))
def test_a_greater_number_is_never_drawn_lower_and_none_outside(values):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    chart = draw_chart([DataPoint("run", at, Status.PASSED, value) for value in values])
    heights = [mark.y for mark in sorted(chart.marks, key=lambda mark: -mark.point.value)]
    assert heights == sorted(heights)
    assert 0 <= heights[0] <= heights[-1] <= 100
    assert 2 <= len(chart.ticks) <= 6
