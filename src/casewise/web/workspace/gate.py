"""The launch token. Nothing is served without it: not a page, not a casebook, not a style sheet."""

import hmac
import secrets
from collections.abc import Iterable
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response
from werkzeug.utils import redirect

_REFUSAL = (
    "casewise is running, but this browser has not been let in.\n"
    "Open the whole address that casewise printed when it started, with its token."
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """An address with the token is swapped for a cookie, so the token stays out of the address bar."""

    def __init__(self, app: WSGIApplication) -> None:
        self.token = secrets.token_urlsafe(24)
        self._app, self._tickets = app, set[str]()

    def ticket(self) -> str:
        """A token for one use. Other accounts can read the command line that starts a browser."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ, populate_request=False, shallow=True)
        cookie = f"casewise-open-{environ['SERVER_PORT']}"  # cookies themselves ignore the port
        sent = request.args.get("token")
        has_cookie = _same(request.cookies.get(cookie, ""), self.token)
        if has_cookie and sent is None:
            return self._app(environ, start_response)
        if has_cookie or (sent is not None and self._admits(sent)):
            response = redirect("/" + quote(request.path.lstrip("/")), 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="Lax")
        else:
            response = Response(_REFUSAL, 403, mimetype="text/plain")
        response.headers.update(_HEADERS)
        return response(environ, start_response)

    def _admits(self, sent: str) -> bool:
        used = {ticket for ticket in self._tickets if _same(sent, ticket)}
        self._tickets -= used
        return bool(used) or _same(sent, self.token)


def _same(sent: str, secret: str) -> bool:
    return hmac.compare_digest(sent.encode(errors="replace"), secret.encode())
