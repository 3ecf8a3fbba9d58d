"""`lakegate serve` behind a real nginx that is told only where to pass requests on."""

import re
from contextlib import contextmanager, suppress

import pytest
import requests

from lakegate.server.webhooks import EVENTS
from tests.orchestration.site import ADF_SECRET
from tests.services.processes import free_port, lakegate_server, programs, running, wait_for

pytestmark = pytest.mark.services
PAGES = ("/", "/runs", "/tables/silver.orders", "/orchestration", "/bindings")


@contextmanager
def nginx(folder, upstream):
    port, program = free_port(), programs("LAKEGATE_TEST_NGINX", "nginx")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; }} }}"
    settings = folder / "nginx.conf"
    settings.write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {temporary} {server} }}"
    )
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/health").ok

    with running([program, "-e", "stderr", "-p", folder, "-c", settings], folder / "nginx.log"):
        wait_for(answers, "nginx", seconds=30)
        yield url


def test_with_no_token_set_only_the_printed_link_opens_the_dashboard(site, tmp_path):
    log = site.configure().folder / "server.log"
    with lakegate_server(site, log) as server, nginx(tmp_path, server.url) as url, requests.Session() as visitor:
        visitor.headers.update({"Host": "lakegate.example.com", "Sec-Fetch-Site": "same-origin"})
        assert {visitor.get(url + page).status_code for page in PAGES} == {401}
        binding = {"provider": "adf", "pipeline": "copy", "env": "prod", "suite": "orders"}
        assert visitor.post(f"{url}/bindings", binding).status_code == 401
        assert site.store.bindings.all() == []
        event = {"pipelineName": "copy", "runId": "1", "status": "Succeeded"}
        assert visitor.post(f"{url}{EVENTS}/adf", json=event, headers={"X-Lakegate-Token": ADF_SECRET}).ok

        del visitor.headers["Host"]  # Cookies are kept under the address's own name.
        link, token = re.search(r"(/sign-in\?token=(\S+))", log.read_text()).groups()
        assert visitor.get(url + link).url == f"{url}/"
        assert {visitor.get(url + page).status_code for page in PAGES} == {200}
    assert log.read_text().count(token) == 1
