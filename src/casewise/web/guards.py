"""What keeps other sites out of the pages, and patients out of logs and caches."""

import secrets
from collections.abc import Callable, Collection
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from zlib import crc32

from flask import Flask, Request, Response, current_app, g, request
from flask_wtf.csrf import CSRFProtect

from casewise.errors import collected_notices

OWN_HOSTS = ("127.0.0.1", "localhost")
MAX_REQUEST_BYTES = 256 * 1024  # unless the route `accepts` more
CLIENT_LEFT = "casewise.client_left"  # a key of the WSGI environment: a function that tells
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
# Python asks the Windows registry, which may call a script plain text. Browsers then refuse to run it.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

View = TypeVar("View", bound=Callable[..., Any])

csrf = CSRFProtect()


class _RequestInMemory(Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> BytesIO:
        """Keep uploads in memory. Flask would write a large photo to the system's temporary folder."""
        return BytesIO()


def accepts(most_bytes: int) -> Callable[[View], View]:
    """Give a route a size limit of its own."""

    def mark(view: View) -> View:
        vars(view)["most_bytes"] = most_bytes
        return view

    return mark


def largest_request(app: Flask) -> int:
    return max(getattr(view, "most_bytes", MAX_REQUEST_BYTES) for view in app.view_functions.values())


def client_has_left() -> bool:
    return CLIENT_LEFT in request.environ and request.environ[CLIENT_LEFT]()


def current_view() -> Callable[..., Any] | None:
    return current_app.view_functions.get(request.endpoint or "")


def guard(app: Flask, home: Path, hosts: Collection[str]) -> None:
    app.request_class = _RequestInMemory
    app.config.update(
        TRUSTED_HOSTS=[*OWN_HOSTS, *map(str.lower, hosts)],
        SECRET_KEY=secrets.token_bytes(),
        # Cookies ignore the port, so two casebooks on one machine need two names.
        SESSION_COOKIE_NAME=f"casewise-{crc32(bytes(home.absolute())):x}",
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_TIME_LIMIT=None,  # a page may stand open all day
        WTF_CSRF_SSL_STRICT=False,  # it needs a Referer, which these pages never send
    )

    @app.before_request
    def limit_size() -> None:
        request.max_content_length = getattr(current_view(), "most_bytes", MAX_REQUEST_BYTES)

    @app.before_request
    def hold_back_warnings() -> None:
        """They quote cells, and would otherwise go to the log. A page may show `g.warnings`."""
        g.scope = ExitStack()
        g.warnings = g.scope.enter_context(collected_notices())

    @app.teardown_request
    def drop_warnings(_: BaseException | None) -> None:
        g.get("scope", ExitStack()).close()

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if not (request.endpoint or "").endswith("static"):
            response.headers["Cache-Control"] = _HEADERS["Cache-Control"]  # also where send_file set one
        elif response.status_code == 200 and (kind := _STATIC_TYPES.get(PurePosixPath(request.path).suffix)):
            response.mimetype = kind
        return response

    csrf.init_app(app)  # after the size limit, because it reads the form
