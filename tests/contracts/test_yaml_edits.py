import pytest

from lakegate.contracts.yaml_edits import REMOVED, Renamed, SharedNode, edit_file, with_additions, with_edits
from lakegate.errors import UsageError

# Each is given {a: {list: [y]}, new: {}}.
EDITS = [
    ("", "a: {list: ['y']}\nnew: {}\n"),
    ("a:\n  list: [x]  # why\n", "a:\n  list: [x, y]  # why\nnew: {}\n"),
    ("a:\r\n  list:\r\n  - x", "a:\r\n  list:\r\n  - x\r\n  - y\r\nnew: {}\r\n"),
    ("A: {list: [Y,]}\nnew:\n", "A: {list: [Y,]}\nnew:\n"),
    ("a:\n  list: x\nnew: 1\n", "a:\n  list: [x, y]\nnew: 1\n"),
    ("a:\n  list: []  # none\n", "a:\n  list:  # none\n    - y\nnew: {}\n"),
    ("a:\n  list:\n", "a:\n  list:\n    - y\nnew: {}\n"),
    ("{a: {list: }}\n", "{a: {list: [y] }, new: {}}\n"),
    ("a:\n  é: |\n    # text\n\n# next\nnew: 1\n", "a:\n  é: |\n    # text\n\n  list: ['y']\n# next\nnew: 1\n"),
    (
        "a:\n  b:\n    c: 1\n    # d: 2\n# next\nnew: 1\n",
        "a:\n  b:\n    c: 1\n    # d: 2\n  list: ['y']\n# next\nnew: 1\n",
    ),
    ("new: &n 1\na:\n  b: *n\n", "new: &n 1\na:\n  b: *n\n  list: ['y']\n"),
]
# Each has a.x and a.y removed, a.old renamed, and a.type replaced.
CHANGES = [
    ("a: {x: 1, k: 2, y: 3}  # why\n", "a: {k: 2}  # why\n"),
    ("a: {k: 1, X: 2, y: 3}\n", "a: {k: 1}\n"),
    ("a: [x, y,]\n", "a: []\n"),
    ("a:  # why\r\n- x\r\n- y\r\nb: 1\r\n", "a: []  # why\r\nb: 1\r\n"),
    ("a:\n  x:\n    deep: 1\n    # of x\n  # of k\n  k: 1\n  y: 2\n# next\nb:\n", "a:\n  # of k\n  k: 1\n# next\nb:\n"),
    ("a:\n  old: {min: 0}  # why\n  type: int  # was\n", "a:\n  n w: {min: 0}  # why\n  type: 'd(1,2)'  # was\n"),
    ("a:\n  type:\n    b: |\n      text\n  k: 1\n", "a:\n  type: 'd(1,2)'\n  k: 1\n"),
    ("a:\n  type:\nb: {x: 1}\n", "a:\n  type: 'd(1,2)'\nb: {x: 1}\n"),
]


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_yaml_is_added_to_in_its_own_layout(before, after):
    assert with_additions(before, {"a": {"list": ["y"]}, "new": {}}) == after


@pytest.mark.parametrize("text", ["b: &b {list: [x]}\na: *b\n", "b: &b {list: [x]}\na: {<<: *b}\n"])
def test_a_shared_value_is_not_added_to(text):
    with pytest.raises(SharedNode):
        with_additions(text, {"a": {"list": ["y"]}})


@pytest.mark.parametrize(("before", "after"), CHANGES)
def test_yaml_is_changed_in_its_own_layout(before, after):
    edits = {("a", "x"): REMOVED, ("a", "y"): REMOVED, ("a", "old"): Renamed("n w"), ("a", "type"): "d(1,2)"}
    assert with_edits(before, edits) == after


@pytest.mark.parametrize("text", ["b: &b {x: 1}\na: *b\n", "a: {x: &x 1}\nb: *x\n"])
def test_an_edit_that_would_reach_another_value_is_refused(text, tmp_path):
    (tmp_path / "f.yml").write_text(text)
    with pytest.raises(UsageError, match=r"f\.yml"):
        edit_file(tmp_path / "f.yml", lambda text: with_edits(text, {("a", "x"): REMOVED}))
