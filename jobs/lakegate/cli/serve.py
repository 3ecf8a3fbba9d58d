from pathlib import Path

import click

from lakegate.cli.options import contracts_option, env_option, lakehouse_option
from lakegate.cli.watcher import log, open_watcher
from lakegate.contracts import load_metadata


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="The address to listen on.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="PORT",
    help="The port to listen on. 0 picks a free one.",
)
@click.option("--no-poll", is_flag=True, help="Do not poll on a timer, but only when a webhook event needs it.")
@contracts_option
@lakehouse_option
@env_option
def serve(host: str, port: int, no_poll: bool, contracts: Path, lakehouse: str | None, env: str | None) -> None:
    """Serve the dashboard, and check tables when pipelines finish.

    It receives the webhooks of ADF and Airflow, and polls the orchestrators in lakegate.yml. If there are none,
    it serves only the dashboard. Its pages ask for $LAKEGATE_DASHBOARD_TOKEN. If that is not set, it prints a link
    that signs in.

    \b
    Example:
      lakegate serve --env prod --port 8000
    """
    metadata = load_metadata(contracts)
    watcher = open_watcher("serve", metadata, env, lakehouse)
    from lakegate.server.app import create_app
    from lakegate.server.listener import listen, run, url_of

    app = create_app(metadata, watcher.store, env=env, lakehouse=lakehouse, watcher=watcher, log=log)
    with listen(host, port) as listener:
        log(f"Lakegate is at {url_of(listener)}. Ctrl-C stops it.")
        if token := app.state.access.generated_token:
            log(f"To sign in, open {url_of(listener)}/sign-in?token={token}")
        if not watcher.is_watching:
            log("With --lakehouse, nothing is polled or checked. Each environment's suites wait for its own server.")
        with watcher.in_background(on_timer=not no_poll):
            run(app, listener, log)
