"""What keeps other sites out of the page, and patients out of the logs."""

import hmac
import secrets
import traceback
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any
from zlib import crc32

from flask import Flask, Response, abort, g, request, session

from casewise.errors import collected_warnings

OWN_HOSTS = ("127.0.0.1", "localhost")
MAX_REQUEST_BYTES = 256 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, casebook: Path, hosts: Collection[str]) -> None:
    app.config.update(
        TRUSTED_HOSTS=[*OWN_HOSTS, *map(str.lower, hosts)],
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        SECRET_KEY=secrets.token_bytes(),
        # Cookies ignore the port, so two casebooks on one machine need two names.
        SESSION_COOKIE_NAME=f"casewise-{crc32(bytes(casebook.absolute())):x}",
        SESSION_COOKIE_SAMESITE="Lax",
    )

    @app.before_request
    def hold_back_warnings() -> None:
        """They quote cells, and would otherwise go to the log."""
        g.scope = ExitStack()
        g.scope.enter_context(collected_warnings())

    @app.teardown_request
    def drop_warnings(_: BaseException | None) -> None:
        g.get("scope", ExitStack()).close()

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def csrf_token() -> str:
    return session.setdefault("token", secrets.token_urlsafe())


def has_token() -> bool:
    return hmac.compare_digest(request.form.get("token", "").encode(), csrf_token().encode())


def writes(view: Callable[[], Any]) -> Callable[[], Any]:
    """For a route that changes the casebook: only a form that this server gave this browser may call it."""

    @wraps(view)
    def checked() -> Any:
        if not has_token():
            abort(403, "Nothing was changed: the page was out of date, or came from another site. Reload it.")
        return view()

    return checked


def without_values(fault: BaseException) -> str:
    """Where a fault arose, without its message, which may quote a cell."""
    return "".join([*traceback.format_tb(fault.__traceback__), type(fault).__name__])
