"""Each casebook's own consult application, served below /casebook/NAME/."""

from collections.abc import Callable, Iterable
from functools import partial
from threading import Lock
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from flask import Flask
from werkzeug import Request, Response
from werkzeug.utils import redirect

from casewise.api.workspace.workspace import CASEBOOK, Workspace
from casewise.casebook.casebook import Damaged
from casewise.errors import CasewiseError, collected_notices, warn
from casewise.notices import phrase
from casewise.web import tablet_routes, tablet_switch
from casewise.web.app import create_app
from casewise.web.workspace import table_routes
from casewise.web.workspace.shared import equip

PREFIX = "casebook"
FAULT = "casewise.fault"  # a key of the WSGI environment: why a casebook could not be opened


class Casebooks:
    """Sends a request to the application of the casebook that it names, and any other to `otherwise`."""

    def __init__(
        self, workspace: Workspace, otherwise: WSGIApplication, on_tablets: Callable[[str, str], None]
    ) -> None:
        self._workspace, self._otherwise, self._on_tablets = workspace, otherwise, on_tablets
        self._apps: dict[str, Flask] = {}
        self._opening = Lock()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        match Request(environ, populate_request=False, shallow=True).path.split("/"):
            case ["", first, name, _, *_] if first == PREFIX and name in self._workspace.folder.names(
                [CASEBOOK]
            ):
                try:
                    app = self._app(name)
                except Damaged:
                    return _to_rescue(name)(environ, start_response)
                except CasewiseError as fault:
                    return self._otherwise(environ | {FAULT: fault}, start_response)
                shift_path_info(environ)
                shift_path_info(environ)
                return app(environ, start_response)
        return self._otherwise(environ, start_response)

    def resume_tablets(self) -> None:
        """Open now the casebooks that tablets use, as nobody may come to this computer to do it."""
        folder = self._workspace.folder
        for name in folder.names([CASEBOOK]):
            try:
                if tablet_switch.kept_setting(folder.path(name)):
                    self._app(name)
            except CasewiseError as fault:
                warn(fault.notice)

    def on_network(self) -> list[str]:
        return [name for name, app in [*self._apps.items()] if app.extensions["switch"].network]

    def close(self) -> None:
        for app in self._apps.values():
            app.extensions["switch"].close()
            app.extensions["served"].close()

    def _app(self, name: str) -> Flask:
        if name not in self._apps:
            with self._opening:
                if name not in self._apps:
                    self._apps[name] = self._new_app(name)
                    self._apps[name].extensions["switch"].resume()
        return self._apps[name]

    def _new_app(self, name: str) -> Flask:
        links = [(phrase("Whole tables"), f"/{PREFIX}/{quote(name)}/tables"), (phrase("All studies"), "/")]
        with collected_notices():
            app = create_app(
                self._workspace.folder.path(name), links=links, visitor_is_owner=True, wait=False
            )
        equip(app, self._workspace)
        for module in (table_routes, tablet_routes, tablet_switch):
            app.register_blueprint(module.routes)
        app.register_error_handler(Damaged, lambda _: _to_rescue(name))
        app.extensions["switch"] = tablet_switch.TabletSwitch(app, partial(self._on_tablets, name))
        return app


def _to_rescue(name: str) -> Response:
    return redirect(f"/rescue/{quote(name)}", 303)
