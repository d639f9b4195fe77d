"""The Flask application."""

from collections.abc import Collection
from pathlib import Path

from flask import Flask, Response, current_app, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, SecurityError

from casewise.casebook.database import CasebookFault
from casewise.errors import InputError
from casewise.output.pages import render
from casewise.web import browse_routes, consult_routes, json_routes, saved_routes
from casewise.web.desk import Desk
from casewise.web.guards import guard, without_values
from casewise.web.layout import page


def create_app(casebook: Path, hosts: Collection[str] = ()) -> Flask:
    desk = Desk(casebook)
    desk.adviser().warm_up()

    app = Flask(__name__)
    app.extensions["desk"] = desk
    guard(app, casebook, hosts)
    for module in (consult_routes, saved_routes, browse_routes, json_routes):
        app.register_blueprint(module.routes)
    app.add_url_rule("/theme.css", view_func=_theme)
    app.register_error_handler(Exception, _explain)
    return app


def _theme() -> Response:
    return Response(render("output/templates/theme.css"), mimetype="text/css")


def _explain(fault: Exception) -> ResponseReturnValue:
    if isinstance(fault, SecurityError):  # another site is asking, so it learns nothing
        message = "This server does not answer to that host name. See `casewise serve --allow-host`."
        return Response(message, 400, mimetype="text/plain")
    if isinstance(fault, HTTPException):
        status, message = fault.code or 500, str(fault.description)
    elif isinstance(fault, InputError):
        status, message = 503 if isinstance(fault, CasebookFault) else 400, str(fault)
    else:
        current_app.logger.error("A request failed:\n%s", without_values(fault))
        status, message = 500, "casewise failed, and nothing was changed. The server's log says where."
    if request.path.startswith("/api/"):
        return {"error": message}, status
    return page("refused", message), status
