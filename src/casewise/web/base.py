"""What every casewise application starts from: guards, relative links, the page frame and plain refusals."""

import posixpath
import sys
import traceback
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from flask import (
    Flask,
    Response,
    current_app,
    flash,
    g,
    has_request_context,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import BeforeRequestCallable, ResponseReturnValue
from flask_wtf.csrf import CSRFError
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge, SecurityError

from casewise.casebook.records.record import NoRecord
from casewise.cases.text import counted
from casewise.errors import InputError, MachineError
from casewise.notices import Notice
from casewise.output.pages import render
from casewise.web.guards import guard
from casewise.web.language import in_words, offer_languages

MESSAGE_CHARACTERS, MOST_WARNINGS = 400, 4


class Application(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Where it arose, without its message, which may quote a cell."""
        kind, _, trace = exc_info
        self.logger.error("A request failed:\n%s%s", "".join(traceback.format_tb(trace)), kind.__name__)

    def url_for(self, endpoint: str, /, **values: Any) -> str:  # type: ignore[override]
        """Relative to the page, because a proxy may add a prefix without telling us."""
        address = super().url_for(endpoint, **values)
        if not has_request_context() or not address.startswith("/"):
            return address
        # relpath drops a closing slash, so the last part of the path is kept out of it.
        path, mark, rest = address.removeprefix(request.script_root).partition("?")
        folder, name = posixpath.split(path)
        steps = posixpath.relpath(folder, posixpath.dirname(request.path))
        bare = steps == "." and name and ":" not in name  # a colon would make it a scheme
        return (name if bare else f"{steps}/{name}") + mark + rest


def base_app(home: Path, hosts: Collection[str] = (), admit: BeforeRequestCallable | None = None) -> Flask:
    """A guarded application with no pages yet. `home` is the file or folder that it serves.

    `admit` may turn a request away before its body is read.
    """
    app = Application("casewise.web")
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    offer_languages(app)
    app.jinja_env.globals.update(counted=counted)
    app.config["REFUSAL_TEMPLATE"] = "refused.html"
    if admit:
        app.before_request(admit)
    guard(app, home, hosts)
    app.add_url_rule("/theme.css", "theme", _theme)
    app.register_error_handler(Exception, _explain)
    return app


def go_to(endpoint: str, /, **values: Any) -> ResponseReturnValue:
    """The next page, which the browser gets even if this request was posted."""
    return redirect(url_for(endpoint, **values), 303)


def done(told: Notice | str, /, *values: object) -> None:
    """Say on the next page what was done, with any warnings. They must fit in a cookie."""
    flash(in_words(Notice.of(told, *values))[:MESSAGE_CHARACTERS])
    flash_warnings(g.warnings)


def flash_warnings(warnings: Iterable[Notice]) -> None:
    for warning in [*dict.fromkeys(warnings)][:MOST_WARNINGS]:
        flash(in_words(warning)[:MESSAGE_CHARACTERS], "warning")


def wants_json() -> bool:
    return request.path.startswith("/api/") or request.accept_mimetypes.best == "application/json"


def _theme() -> Response:
    return Response(render("output/templates/theme.css"), mimetype="text/css")


def _explain(fault: Exception) -> ResponseReturnValue:
    if isinstance(fault, SecurityError):  # another site is asking, so it learns nothing
        told = "This server does not answer to that host name. Whoever starts it can allow the name."
        return Response(told, 400, mimetype="text/plain")
    status, message = _status_and_message(fault)
    if wants_json():
        return {"error": in_words(message)}, status
    return render_template(current_app.config["REFUSAL_TEMPLATE"], refusal=message), status


def _status_and_message(fault: Exception) -> tuple[int, Notice]:
    match fault:
        case CSRFError():
            return 403, Notice("Nothing was changed: the page was out of date, or came from another site.")
        case RequestEntityTooLarge():
            limit = request.max_content_length or 0
            size = (limit >> 20, "MB") if limit >> 20 else (limit >> 10, "KB")
            return 413, Notice("That is too large to send. The limit here is {size} {unit}.", *size)
        case NotFound() if fault.description is NotFound.description:
            return 404, Notice("There is no such page. Check its address.")
        case HTTPException() if fault.description is type(fault).description:  # the library's own English
            return fault.code or 500, Notice("That request cannot be answered (error {status}).", fault.code)
        case HTTPException():
            return fault.code or 500, Notice.of(fault.description)
        case NoRecord():
            return 404, fault.notice
        case MachineError():
            return 503, fault.notice
        case InputError():
            return 400, fault.notice
    current_app.log_exception(sys.exc_info())
    return 500, Notice("casewise failed, and nothing was changed. The server's log says where.")
