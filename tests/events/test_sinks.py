import json
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from lakegate.errors import LakegateError
from lakegate.events.alert import Alert
from lakegate.events.audit import AuditRecord
from lakegate.events.lineage.runs import lineage_start
from lakegate.events.message import DeliveryState, addressed
from tests.events.project import dispatcher_for, published, write_project
from tests.events.stand_ins import (
    KEY,
    PASSWORD,
    TOKEN,
    AzureMonitor,
    ExchangeOnline,
    MailServer,
    Marquez,
    Receiver,
    Slack,
    Teams,
)
from tests.fabric.stand_in.entra import CLIENT_ID, CLIENT_SECRET, TENANT_ID
from tests.fabric.stand_in.server import HANG_UP, Response

HOOKS = {"teams": (Teams, "env:HOOK"), "slack": (Slack, "env:HOOK"), "webhook": (Receiver, "{url: env:HOOK}")}


def send(dispatcher, *alerts):
    return [(each.state, each.error) for each in dispatcher.start([alert.to_sink("it") for alert in alerts]).finish()]


def send_events(dispatcher, events):
    return [(each.state, each.error) for each in dispatcher.start(addressed(events, ["it"])).finish()]


def records(count, detail=None):
    fields = {"event_type": "test", "actor": "operator", "environment": "prod", "operation": "test"}
    return [AuditRecord(**fields, row_count=number, detail=detail).event() for number in range(count)]


def huge_alert(number, filler):
    text = filler * 5000
    return Alert(title=f"{number} {text}", lines=(text,) * 100, facts={f"{n}{text}": text for n in range(30)})


@pytest.fixture(params=HOOKS)
def hook(request, serve, tmp_path):
    server, settings = HOOKS[request.param]
    return serve(server(), "HOOK"), dispatcher_for(tmp_path, f"{{{request.param}: {settings}}}")


@pytest.mark.parametrize("filler", ["x", "&", "\U0001f4a5", '"'])
def test_no_alert_is_too_large_or_one_too_many(hook, filler):
    server, dispatcher = hook
    alerts = [*(huge_alert(number, filler) for number in range(20)), *(Alert(title=f"{n}") for n in range(20, 80))]
    assert send(dispatcher, *alerts) == [(DeliveryState.SENT, None)] * 80
    titles = {
        Teams: lambda: [texts[0] for texts in server.alerts],
        Slack: lambda: server.titles,
        Receiver: lambda: [each["title"] for each in server.taken],
    }[type(server)]()
    assert [int(title.split()[0]) for title in titles] == list(range(80))


@pytest.mark.parametrize(
    ("response", "state", "error", "calls"),
    [
        (Response(400, b"invalid_payload"), DeliveryState.REFUSED, "400 invalid_payload", 1),
        (Response(413), DeliveryState.REFUSED, "413", 1),
        (Response(403, b"action_prohibited"), DeliveryState.PENDING, "403 action_prohibited", 1),
        (Response(404, b"channel_not_found"), DeliveryState.PENDING, "404 channel_not_found", 1),
        (Response(410, b"channel_is_archived"), DeliveryState.PENDING, "410 channel_is_archived", 1),
        (
            Response(401, {"error": {"code": "AuthorizationFailed", "message": KEY}}),
            DeliveryState.PENDING,
            "401 Auth",
            1,
        ),
        (Response(429, headers={"Retry-After": 3600}), DeliveryState.PENDING, "429", 1),
        (Response(500, f"<html>{KEY}".encode(), {"Retry-After": 0}), DeliveryState.PENDING, "500", 3),
        (Response(307, headers={"Location": "/elsewhere"}), DeliveryState.PENDING, "307", 1),
        (Response(302, headers={"Location": "/sign-in"}), DeliveryState.PENDING, "302", 1),
        (HANG_UP, DeliveryState.PENDING, "did not answer", 1),
    ],
)
def test_errors_are_classified_and_quote_no_key(hook, caplog, response, state, error, calls):
    server, dispatcher = hook
    caplog.set_level(logging.DEBUG)
    server.go_down(response)
    [(found_state, found_error)] = send(dispatcher, Alert(title="t"))
    assert (found_state, len(server.requests)) == (state, calls)
    assert error in found_error
    assert KEY not in found_error + caplog.text


def test_throttling_is_waited_out_for_as_long_as_it_says(tenant, hook):
    server, dispatcher = hook
    server.fail("POST", Response(429, b"rate_limited", {"Retry-After": 2}))
    assert send(dispatcher, Alert(title="t")) == [(DeliveryState.SENT, None)]
    assert (tenant.clock.pauses, len(server.taken)) == ([2], 1)


def test_one_refused_alert_does_not_take_its_batch_with_it(serve, tmp_path):
    slack = serve(Slack(), "HOOK")
    slack.fail("POST", Response(400, b"invalid_payload"), times=2)
    outcomes = send(dispatcher_for(tmp_path, "{slack: env:HOOK}"), Alert(title="bad"), Alert(title="good"))
    assert ([state for state, _ in outcomes], slack.titles) == ([DeliveryState.REFUSED, DeliveryState.SENT], ["good"])


def test_an_alert_waits_for_a_workflow_that_is_switched_off(serve, tmp_path):
    teams, dispatcher = serve(Teams(), "HOOK"), dispatcher_for(tmp_path, "{teams: env:HOOK}")
    teams.switch_off()
    assert send(dispatcher, Alert(title="t")) == [
        (DeliveryState.PENDING, "The sink answered 400 WorkflowTriggerIsNotEnabled.")
    ]


def test_text_stays_text_in_chat(serve, tmp_path):
    slack, teams = serve(Slack(), "SLACK"), serve(Teams(), "TEAMS")
    text = "<!channel> [sign in](https://example.com) *now* & <at>all</at>"
    for sink in ("{slack: env:SLACK}", "{teams: env:TEAMS}"):
        send(dispatcher_for(tmp_path, sink), Alert(title=text, lines=(text,), facts={"Batch": text}))
    assert "<" not in json.dumps(slack.taken)
    assert '"type": "mrkdwn"' not in json.dumps(slack.taken)
    assert teams.alerts == [[text, text, f"Batch: {text}"]]
    assert '"TextBlock"' not in json.dumps(teams.taken), "A TextBlock is read as Markdown."


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("", "env:HOOK is not set"),
        (f"http://hooks.example.com/{KEY}", "must be an https URL"),
        (f"file:///{KEY}", "must be an https URL"),
        (f"http://127.0.0.1/{KEY} x", "did not answer (InvalidURL)"),
    ],
)
def test_a_bad_url_is_named_by_its_secret(tmp_path, monkeypatch, url, error):
    monkeypatch.setenv("HOOK", url)
    [(state, found)] = send(dispatcher_for(tmp_path, "{slack: env:HOOK}"), Alert(title="t"))
    assert (state, error in found, KEY in found) == (DeliveryState.PENDING, True, False)


def test_a_webhook_gets_its_token_and_the_id_of_the_event(serve, tmp_path, monkeypatch):
    server, alert = serve(variable="HOOK"), Alert(title="t")
    monkeypatch.setenv("TOKEN", f"{TOKEN}\r\n")
    send(dispatcher_for(tmp_path, "{webhook: {url: env:HOOK, token: env:TOKEN}}"), alert)
    [request] = server.requests
    assert (request.bearer, request.headers["Lakegate-Event-Id"], request.json["id"]) == (TOKEN, alert.id, alert.id)


@pytest.mark.parametrize("ending", ["", "/", "/api/v1/lineage", "/api/v1/lineage/"])
def test_openlineage_goes_to_its_endpoint(serve, tmp_path, ending):
    marquez = serve(Marquez())
    dispatcher = dispatcher_for(tmp_path, f"{{openlineage: {{url: '{marquez.url}{ending}'}}}}", "lineage: it")
    events = lineage_start(published(write_project(tmp_path, "{}")), dispatcher.settings)
    assert [state for state, _ in send_events(dispatcher, [*records(1), *events])] == [
        DeliveryState.REFUSED,
        DeliveryState.SENT,
    ]
    assert [event["eventType"] for event in marquez.taken] == ["START"]


def test_no_token_goes_over_plain_http(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    dispatcher = dispatcher_for(
        tmp_path, "{openlineage: {url: 'http://marquez.example.com', token: env:TOKEN}}", "lineage: it"
    )
    assert "must be an https URL" in send_events(dispatcher, records(1))[0][1]


@pytest.fixture
def monitor(serve, tenant):
    return serve(AzureMonitor(tenant.entra))


def monitor_dispatcher(folder, monitor, more=""):
    return dispatcher_for(
        folder, f"{{azure_monitor: {{endpoint: '{monitor.url}/', rule: dcr-0123, {more}}}}}", "audit: it"
    )


def test_azure_monitor_takes_megabytes_in_calls_of_one(monitor, tmp_path):
    assert set(send_events(monitor_dispatcher(tmp_path, monitor), records(2000, "é" * 500))) == {
        (DeliveryState.SENT, None)
    }
    assert [record["RowCount"] for record in monitor.records] == list(range(2000))
    assert len(monitor.requests) == 4


def test_a_record_that_reaches_azure_monitor_days_late_keeps_its_own_time(monitor, tmp_path):
    then = datetime.now(UTC) - timedelta(days=3)
    late = AuditRecord(time_generated=then, event_type="test", actor="operator", environment="prod", operation="test")
    send_events(monitor_dispatcher(tmp_path, monitor), [late.event()])
    [stored] = monitor.records
    assert datetime.fromisoformat(stored["EventTime"]) == then != datetime.fromisoformat(stored["TimeGenerated"])


def test_azure_monitor_with_a_principal_of_its_own(monitor, tmp_path, monkeypatch):
    monkeypatch.delenv("AZURE_CLIENT_SECRET")
    dispatcher = monitor_dispatcher(
        tmp_path, monitor, f"tenant_id: {TENANT_ID}, client_id: {CLIENT_ID}, client_secret: env:SECRET"
    )
    monkeypatch.setenv("SECRET", "the-wrong-secret")
    [(state, error)] = send_events(dispatcher, records(1))
    assert (state, "AADSTS7000215" in error, "the-wrong-secret" in error) == (DeliveryState.PENDING, True, False)
    monkeypatch.setenv("SECRET", CLIENT_SECRET)
    monitor.fail("POST", Response(403, {"error": {"code": "OperationFailed"}}))
    assert send_events(dispatcher, records(1)) == [(DeliveryState.PENDING, "The sink answered 403 OperationFailed.")]
    monitor.fail("POST", Response(429, headers={"Retry-After": 1}))
    assert send_events(dispatcher, records(1)) == [(DeliveryState.SENT, None)]


def mail_dispatcher(folder, server, more):
    return dispatcher_for(
        folder, f"{{email: {{host: 127.0.0.1, port: {server.port}, from: lakegate@example.com, {more}}}}}"
    )


def to(*recipients, title="t"):
    return Alert(title=title, recipients=recipients, lines=("größer",))


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_is_encrypted_and_signed_in(serve, certificate, tmp_path, monkeypatch, security):
    tls = {"starttls": {"tls_context": certificate.tls}, "tls": {"ssl_context": certificate.tls}}[security]
    server = serve(MailServer(auth_required=True, auth_require_tls=security == "starttls", **tls))
    dispatcher = mail_dispatcher(tmp_path, server, f"security: {security}, password: env:PASSWORD")
    monkeypatch.setenv("PASSWORD", "wrong")
    assert "SSLCertVerificationError" in send(dispatcher, to("a@example.com"))[0][1]
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
    assert send(dispatcher, to("a@example.com")) == [(DeliveryState.PENDING, "The mail server answered 535 5.7.8.")]
    monkeypatch.setenv("PASSWORD", PASSWORD)
    assert send(dispatcher, to("a@example.com")) == [(DeliveryState.SENT, None)]
    assert "größer" in server.mails[0][1].get_content()


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_exchange_online_takes_a_service_principal_in_place_of_a_password(
    serve, tenant, certificate, tmp_path, monkeypatch
):
    server = serve(ExchangeOnline(tenant.entra, "lakegate@example.com", certificate.tls))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
    monkeypatch.setenv("SECRET", CLIENT_SECRET)
    principal = f"tenant_id: {TENANT_ID}, client_id: {CLIENT_ID}, client_secret: env:SECRET"
    with_password, as_another, signed_in = (
        send(mail_dispatcher(tmp_path, server, keys), to("a@example.com"))[0]
        for keys in ("password: env:SECRET", f"{principal}, username: other@example.com", principal)
    )
    assert "535 5.7.139. If it takes no passwords, give the sink a client_secret." in with_password[1]
    assert as_another == (DeliveryState.PENDING, "The mail server answered 535 5.7.3.")
    assert (signed_in, len(server.mails)) == ((DeliveryState.SENT, None), 1)
    for keys, problem in (
        (f"{principal}, security: none", "token in the clear"),
        (f"{principal}, password: env:SECRET", "not both"),
        ("client_secret: env:SECRET", "needs all of tenant_id"),
    ):
        with pytest.raises(LakegateError, match=problem):
            mail_dispatcher(tmp_path, server, keys)


def test_a_password_is_not_sent_to_a_server_without_starttls(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", PASSWORD)
    server = serve(MailServer(auth_require_tls=False))
    assert (
        "does not offer STARTTLS"
        in send(mail_dispatcher(tmp_path, server, "password: env:PASSWORD"), to("a@b.c"))[0][1]
    )


def test_each_owner_gets_one_mail_with_only_their_alerts(serve, tmp_path):
    server = serve(MailServer())
    forged = ("x\r\nBcc: other@example.com", "=?utf-8?q?x=0D=0ABcc:_other@example.com?=")
    alerts = [*(to("Sales <a@example.com>", title=title) for title in forged), to("b@example.com", title=forged[1])]
    outcomes = send(mail_dispatcher(tmp_path, server, "security: none"), *alerts, to("a team with no address"))
    assert [state for state, _ in outcomes] == [DeliveryState.SENT] * 3 + [DeliveryState.REFUSED]
    assert [(addresses, mail["Bcc"]) for addresses, mail in server.mails] == [
        (["a@example.com"], None),
        (["b@example.com"], None),
    ]
    assert server.mails[0][1]["Subject"] == "[Lakegate] x Bcc: other@example.com (and 1 more)"


@pytest.mark.parametrize(
    ("step", "reply", "state"),
    [
        ("a@example.com", "550 5.1.1 No such user", DeliveryState.REFUSED),
        ("a@example.com", "451 4.7.1 Greylisted", DeliveryState.PENDING),
        ("DATA", "552 5.3.4 Too large", DeliveryState.REFUSED),
        ("DATA", "452 4.3.1 No room", DeliveryState.PENDING),
    ],
)
def test_mail_errors(serve, tmp_path, step, reply, state):
    server = serve(MailServer())
    server.replies[step] = reply
    [(found, error)] = send(mail_dispatcher(tmp_path, server, "security: none"), to("a@example.com"))
    assert (found, reply[:9] in error) == (state, True)


def test_writers_of_one_file_share_it_line_by_line(tmp_path):
    dispatcher, file = (
        dispatcher_for(tmp_path, "{file: logs/audit.jsonl}", "audit: it"),
        tmp_path / "logs" / "audit.jsonl",
    )
    file.parent.mkdir()
    file.write_text('{"cut sh')
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: send_events(dispatcher, records(50, "x" * 900)), range(4)))
    cut_short, *lines = file.read_text().splitlines()
    assert (cut_short, len({json.loads(line)["EventId"] for line in lines})) == ('{"cut sh', 200)


def test_a_folder_gets_a_file_each_time(tmp_path):
    dispatcher = dispatcher_for(tmp_path, "{file: logs}", "audit: it")
    (tmp_path / "logs").write_text("in the way")
    assert "logs could not be written" in send_events(dispatcher, records(1))[0][1]
    (tmp_path / "logs").unlink()
    for count in (1, 2):
        send_events(dispatcher, records(count))
    assert [len(file.read_text().splitlines()) for file in sorted(tmp_path.glob("logs/*/*.jsonl"))] == [1, 2]


def test_a_folder_in_onelake(tenant, tmp_path):
    url = f"abfss://{tenant.quality.workspace_id}@onelake.dfs.fabric.microsoft.com/{tenant.quality.id}/Files/audit"
    assert send_events(dispatcher_for(tmp_path, f"{{file: '{url}'}}", "audit: it"), records(1)) == [
        (DeliveryState.SENT, None)
    ]
    [file] = tenant.onelake.local(url).glob("*/*.jsonl")
    assert json.loads(file.read_text())["Actor"] == "operator"
