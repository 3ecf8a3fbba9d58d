"""The dashboard on a port of its own, in Chromium. As a script, it takes the README's picture:

python -m tests.server.dashboard.browser docs/dashboard.png
"""

import os
import socket
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import uvicorn
from playwright.sync_api import sync_playwright

from tests.server.dashboard.shop import busy_shop

CHROMIUM = "LAKEGATE_TEST_CHROMIUM"
_STAY_ON_LOOPBACK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def serving(app):
    """Gives the address. Connections wait in the socket's queue until the server is up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # With no lifespan, nothing polls and no check starts.
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        executable = os.environ.get(CHROMIUM, "/usr/bin/chromium")
        with playwright.chromium.launch(executable_path=executable, args=_STAY_ON_LOOPBACK) as browser:
            yield browser


def take_picture(file):
    with tempfile.TemporaryDirectory() as folder:
        app = busy_shop(Path(folder)).app()
        with serving(app) as address, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 600}, device_scale_factor=1.4)
            page.goto(f"{address}/sign-in?token={app.state.access.generated_token}")
            page.screenshot(path=file, full_page=True)


if __name__ == "__main__":
    take_picture(sys.argv[1])
