import pytest

from tests.interop.documents import as_typed, cases, contracts_in, document_of, imported, not_enforced


@pytest.mark.parametrize("case", cases("odcs.yml") + cases("suites.yml"), ids=lambda case: case["name"])
def test_what_an_import_gives_and_lists(case, tmp_path):
    result = imported(tmp_path, as_typed(document_of(case)))
    tables = case["gives"] if "document" in case else {"t": case["gives"]}
    assert result.contracts == contracts_in(as_typed({"tables": tables}))
    listed, expected = not_enforced(result), case.get("lists", [])
    assert len(listed) == len(expected), listed
    assert [message for message, phrase in zip(listed, expected, strict=True) if phrase not in message] == []
