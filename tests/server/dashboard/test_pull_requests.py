from lakegate.results import Status
from tests.server.dashboard.client import text


def test_a_pull_requests_run_is_listed_and_changes_no_other_page(shop):
    shop.check("silver.orders", failing={"min:amount": 5})
    shop.check("silver.customers")
    client = shop.save().client()
    pages = ("/", "/tables/silver.orders", "/tables/silver.customers")

    def shown():
        found = [client.page(address).main for address in pages]
        return [(text(page), [link["href"] for link in page.select("a[href]")]) for page in found]

    before = shown()
    hides = shop.check("silver.orders", rows=7, trigger="pull-request")
    breaks = shop.check(
        "silver.customers", failing={"row_count": 1}, status=Status.ERROR, trigger="pull-request", errors=("Lost.",)
    )
    shop.save()

    assert shown() == before
    listed = str(client.page("/runs"))
    assert (hides.run_id in listed, breaks.run_id in listed) == (True, True)
    assert "pull-request" in text(client.page(f"/runs/{hides.run_id}").main)
