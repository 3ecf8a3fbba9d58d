import pytest

from lakegate.reports.notebook import NotebookReceipt
from lakegate.reports.run_summary import outcome_counts
from lakegate.results import CheckResult, Status
from lakegate.results.receipt import PublicationBlocked, Receipt

REJECTING = CheckResult(name="max:fee", status=Status.WARNED, message="9 too high", on_fail="quarantine", bad_rows=9)
ADVISORY = CheckResult(name="min:age", status=Status.WARNED, message="1 too low", on_fail="warn", bad_rows=1)


def reasons(refusal, **fields):
    failed = CheckResult(name=refusal, status=Status.FAILED, message="no")
    receipt = Receipt(run_id="r", table="t", checks=(REJECTING, ADVISORY, failed), **fields)
    return [line.strip() for line in str(PublicationBlocked(receipt)).splitlines()[1:]]


def test_a_batch_with_too_many_rejected_rows_names_the_rules_that_reject_them_and_what_to_do():
    assert reasons("max_quarantine") == [
        "max_quarantine: no",
        "max:fee: 9 too high",
        "Fix the cause, and publish the batch again.",
    ]


def test_a_batch_that_was_written_is_not_to_be_published_again():
    assert reasons("row_count", delta_version=3) == ["row_count: no"]


@pytest.mark.parametrize(
    ("checks", "rejected", "remarks", "counts"),
    [
        ((REJECTING,), 9, "the rejected rows are quarantined", "1 with rejected rows"),
        ((ADVISORY,), 0, "1 advisory warning", "1 warned (advisory)"),
        (
            (ADVISORY, REJECTING),
            9,
            "the rejected rows are quarantined; 1 advisory warning",
            "1 with rejected rows, 1 warned (advisory)",
        ),
    ],
)
def test_a_summary_tells_an_advisory_warning_from_rejected_rows(checks, rejected, remarks, counts):
    receipt = Receipt(run_id="r", table="t", rows_in=20, accepted=20 - rejected, rejected=rejected, checks=checks)
    assert receipt.summary == f"t: 20 in, {20 - rejected} accepted, {rejected} rejected, 0 blocked; {remarks}"
    assert outcome_counts(checks) == counts
    fields = receipt.to_dict()
    assert {fields["status"], *(check["status"] for check in fields["checks"])} == {"warned"}


def test_each_check_says_whether_it_rejected_rows():
    receipt = NotebookReceipt(run_id="r", table="t", rejected=9, checks=(REJECTING, ADVISORY))
    lines = str(receipt).splitlines()[1:]
    assert [line.split()[:2] for line in lines] == [["rejected", "max:fee"], ["warned", "min:age"]]
    assert '<span class="badge warned">rejected</span>' in receipt._repr_html_()


def test_a_blocked_batch_is_not_said_to_have_rejected_rows():
    failed = CheckResult(name="max_quarantine", status=Status.FAILED, message="no")
    receipt = NotebookReceipt(run_id="r", table="t", rows_in=9, blocked=9, checks=(REJECTING, failed))
    assert str(receipt).splitlines() == [
        "FAILED   t: 9 in, 0 accepted, 0 rejected, 9 blocked",
        "         failed   max_quarantine  no",
        "         bad rows max:fee  9 too high",
    ]
