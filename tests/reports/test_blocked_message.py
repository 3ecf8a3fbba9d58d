from lakegate.results import CheckResult, Status
from lakegate.results.receipt import PublicationBlocked, Receipt

HELD = CheckResult(name="max:fee", status=Status.WARNED, message="9 too high", on_fail="quarantine", bad_rows=9)
PUBLISHED = CheckResult(name="min:age", status=Status.WARNED, message="1 too low", on_fail="warn", bad_rows=1)


def reasons(refusal, **fields):
    failed = CheckResult(name=refusal, status=Status.FAILED, message="no")
    receipt = Receipt(run_id="r", table="t", checks=(HELD, PUBLISHED, failed), **fields)
    return [line.strip() for line in str(PublicationBlocked(receipt)).splitlines()[1:]]


def test_a_batch_with_too_many_held_rows_names_the_rules_that_hold_them_and_the_way_out():
    assert reasons("max_quarantine") == [
        "max_quarantine: no",
        "max:fee: 9 too high",
        "Mend the cause, and publish the batch again.",
    ]


def test_a_batch_that_was_written_is_not_to_be_published_again():
    assert reasons("row_count", delta_version=3) == ["row_count: no"]
