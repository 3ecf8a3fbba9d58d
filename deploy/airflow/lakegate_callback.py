"""Tells Lakegate when a DAG run ends. It needs only the standard library, and works in Airflow 2 and 3.

Copy this file into the DAGs folder, and give the callbacks to the DAG. In `default_args` they would fire for each task.

    from lakegate_callback import on_failure, on_success

    with DAG("load_orders", on_success_callback=on_success, on_failure_callback=on_failure):
        ...

Callbacks run in the DAG processor (in Airflow 2, usually the scheduler), which needs these variables:

    LAKEGATE_URL              the server, such as https://lakegate.example.com
    LAKEGATE_AIRFLOW_SECRET   the same as the server's
    LAKEGATE_ENV              optional: the environment that this Airflow loads
"""

import hmac
import json
import logging
import os
import time
import urllib.error
import urllib.request
from datetime import datetime, timezone

TIMEOUT_SECONDS = 4
PAUSES_SECONDS = (0, 1, 3)
"""The pause before each attempt. They are short because they block the DAG processor; polling finds any lost event."""

log = logging.getLogger(__name__)


def on_success(context):
    report(context, "success")


def on_failure(context):
    report(context, "failed")


def report(context, state):
    url = os.environ.get("LAKEGATE_URL", "").strip().rstrip("/")
    secret = os.environ.get("LAKEGATE_AIRFLOW_SECRET", "").strip()
    if not (url and secret):
        log.error("Lakegate was not told of this run: set LAKEGATE_URL and LAKEGATE_AIRFLOW_SECRET.")
        return
    # Airflow 3 may give no more than `dag` and `run_id`.
    run = context.get("dag_run")
    start = getattr(run, "start_date", None)
    end = getattr(run, "end_date", None) or datetime.now(timezone.utc)  # noqa: UP017 (Airflow 2 runs on Python 3.8)
    event = {
        "dag_id": context["dag"].dag_id,
        "dag_run_id": context["run_id"],
        "state": state,
        "start_date": start and start.isoformat(),
        "end_date": end.isoformat(),
        "env": os.environ.get("LAKEGATE_ENV"),
    }
    for pause in PAUSES_SECONDS:
        time.sleep(pause)
        try:
            post(f"{url}/api/v1/orchestration/events/airflow", json.dumps(event).encode(), secret)
            return
        except OSError as error:
            log.warning("Lakegate was not told of this run: %s", error)
            if isinstance(error, urllib.error.HTTPError) and error.code < 429:
                return


def post(url, body, secret):
    stamp = str(int(time.time()))
    signature = hmac.new(secret.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-Lakegate-Timestamp": stamp,
        "X-Lakegate-Signature": f"sha256={signature}",
    }
    with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=TIMEOUT_SECONDS) as response:
        log.info("Lakegate answered %s", response.read().decode())
