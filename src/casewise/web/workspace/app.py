"""The application of `casewise open`, and its server."""

import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

from flask import Flask, request

from casewise.api.workspace.study_file import NeedsText
from casewise.api.workspace.workspace import Workspace
from casewise.threads import one_thread
from casewise.web.base import base_app
from casewise.web.server import run
from casewise.web.workspace import (
    checklist_routes,
    column_routes,
    form_routes,
    home_routes,
    photo_routes,
    question_routes,
    rescue_routes,
    result_routes,
    setup_routes,
)
from casewise.web.workspace.casebooks import FAULT, Casebooks
from casewise.web.workspace.doorbell import answering
from casewise.web.workspace.gate import Gate
from casewise.web.workspace.shared import equip, sent_back


def create_app(workspace: Workspace, on_tablets: Callable[[str, str], None] = lambda *_: None) -> Flask:
    """`on_tablets` is called with a casebook's name and each address at which tablets come to reach it."""
    app = base_app(workspace.folder.root)
    equip(app, workspace)
    app.config.update(REFUSAL_TEMPLATE="workspace/refused.html", MAX_FORM_MEMORY_SIZE=None)
    for module in (
        home_routes,
        form_routes,
        setup_routes,
        question_routes,
        column_routes,
        checklist_routes,
        photo_routes,
        result_routes,
        rescue_routes,
    ):
        app.register_blueprint(module.routes)
    app.before_request(_tell_of_casebook)
    app.register_error_handler(NeedsText, lambda fault: sent_back(fault, "setup.text"))
    app.extensions["casebooks"] = Casebooks(workspace, app.wsgi_app, on_tablets)
    app.extensions["gate"] = app.wsgi_app = Gate(app.extensions["casebooks"])  # type: ignore[method-assign]
    return app


def serve_folder(
    folder: Path,
    port: int,
    ready: Callable[[str], None],
    on_tablets: Callable[[str, str], None],
    *,
    browser: bool,
    jobs: int | None,
) -> None:
    """Serve until interrupted. `ready` is called with the address, launch token included."""
    with ExitStack() as stack:
        workspace = Workspace(folder, jobs)
        stack.callback(workspace.close)
        app = create_app(workspace, on_tablets)
        stack.callback(app.extensions["casebooks"].close)
        gate: Gate = app.extensions["gate"]

        def show(address: str) -> None:
            Thread(target=webbrowser.open, args=[f"{address}?token={gate.ticket()}"], daemon=True).start()

        def announce(address: str) -> None:
            ready(f"{address}?token={gate.token}")
            if browser:
                stack.enter_context(answering(workspace.folder.root, lambda: show(address)))
            app.extensions["casebooks"].resume_tablets()

        with one_thread():  # so that no request lifts the limit while another is at work
            run(app, port, announce)


def _tell_of_casebook() -> None:
    if FAULT in request.environ:
        raise request.environ[FAULT]
