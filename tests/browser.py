"""Headless Chromium, axe, and the real command as a server. Import `browser` in a folder's conftest.py."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

AXE = Path(sys.prefix) / "axe/node_modules/axe-core/axe.min.js"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
expect.set_options(timeout=30_000)


def require(found, name):
    """Skip the test without a tool, except in CI, which has them all."""
    if not found:
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"{name} is not installed")
    return found


# For a module, because one process can hold only one Playwright at a time.
@pytest.fixture(scope="module")
def browser():
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def accessibility_faults(page):
    """What axe finds serious or critical, each as its rule and the element."""
    require(AXE.exists(), "axe-core")
    page.evaluate(AXE.read_text(encoding="utf-8"))  # a script tag would breach the content security policy
    found = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    return [(rule["id"], node["html"][:120]) for rule in serious for node in rule["nodes"]]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


@contextmanager
def hosting(app, port=0):
    """Any WSGI application, served by a thread of this process. Yields its address."""
    server = make_server("127.0.0.1", port, app, threaded=True)
    thread = Thread(target=server.serve_forever, args=[0.05])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        thread.join()


@contextmanager
def running(*arguments):
    """A casewise command that serves. Yields its process, with the `address` that it printed first."""
    command = [sys.executable, "-m", "casewise", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            line = server.stdout.readline()
            address = re.search(r"https?://127\.0\.0\.1:\d+/\S*", line)
            assert address, line
            server.address = address[0]
            yield server
        finally:
            server.kill()  # it may be paused
        logged = server.stdout.read()
        assert not logged, logged
