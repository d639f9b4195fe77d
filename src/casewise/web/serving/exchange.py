"""One request and its reply, between Tornado's connection and a WSGI application.

A thread is used only while the application works, so a slow client holds none. Tornado's own `WSGIContainer`
would keep a stranger's whole upload and a whole backup in memory, and cannot tell that a client has left.
"""

import asyncio
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO, RawIOBase
from typing import Any, TypeVar
from urllib.parse import unquote
from wsgiref.types import WSGIEnvironment

from flask import Flask, Response
from tornado.http1connection import HTTP1Connection
from tornado.httputil import HTTPHeaders, HTTPMessageDelegate, RequestStartLine, ResponseStartLine
from tornado.iostream import StreamClosedError
from werkzeug.http import http_date
from werkzeug.test import run_wsgi_app

from casewise.web.guards import CLIENT_LEFT, MAX_REQUEST_BYTES, largest_request

PIECE_BYTES = 256 << 10  # of a reply

Result = TypeVar("Result")


class _BodyWanted(BaseException):
    """Not an `Exception`, which the application would turn into an error page."""


class _Withheld(RawIOBase):
    def readinto(self, _: Any) -> int:
        raise _BodyWanted


@dataclass
class _Reply:
    status: str
    headers: Iterable[tuple[str, str]]
    body: Iterable[bytes]
    ready: bytearray = field(default_factory=bytearray)
    has_more: bool = True

    def __post_init__(self) -> None:
        self._chunks: Iterator[bytes] = iter(self.body)
        self.read_on()

    def read_on(self) -> None:
        while self.has_more and len(self.ready) <= PIECE_BYTES:
            chunk = next(self._chunks, None)
            self.has_more = chunk is not None
            self.ready += chunk or b""

    def take(self) -> bytes:
        piece = bytes(self.ready[:PIECE_BYTES])
        del self.ready[:PIECE_BYTES]
        return piece

    def close(self) -> None:
        if hasattr(self.body, "close"):
            self.body.close()


class Exchange(HTTPMessageDelegate):
    """`note` is told of each step: with True when the application starts to work, and otherwise False.

    A large request is first put to the application without its body. If that replies all the same, as to a
    stranger or past the route's size limit, the client has the reply at once, and the body is not kept.
    """

    def __init__(
        self,
        app: Flask,
        threads: Executor,
        connection: HTTP1Connection,
        shared: WSGIEnvironment,
        note: Callable[[bool], None],
    ) -> None:
        self._app, self._threads, self._connection, self._note = app, threads, connection, note
        self._environ = shared | {CLIENT_LEFT: connection.stream.closed}
        self._body, self._allowed_bytes = BytesIO(), MAX_REQUEST_BYTES
        self._asking: asyncio.Task[bool] | None = None  # gives whether the client has had its reply

    def headers_received(self, start_line: Any, headers: HTTPHeaders) -> None:
        self._note(False)
        self._environ |= _from_head(start_line, headers)
        with suppress(ValueError):  # Tornado refuses such a length
            if (length := int(headers.get("Content-Length", 0))) > self._allowed_bytes:
                self._ask_first(length)

    async def data_received(self, chunk: bytes) -> None:
        self._note(False)
        if not (self._asking and await self._asking):
            self._body.write(chunk)
            if self._body.tell() > self._allowed_bytes:  # it comes in chunks, with no length announced
                self._ask_first(self._body.tell())

    def finish(self) -> None:
        self._finishing = asyncio.create_task(self._finish())

    def _ask_first(self, length: int) -> None:
        self._allowed_bytes = 2 * length
        self._asking = asyncio.create_task(self._answer(_Withheld(), length))

    async def _finish(self) -> None:
        if not (self._asking and await self._asking):
            length = self._body.tell()
            self._body.seek(0)
            await self._answer(self._body, length)
        # Not before the request has ended, or closing would cost a browser the reply.
        self._connection.finish()

    async def _answer(self, body: BytesIO | _Withheld, length: int) -> bool:
        """False if the application wants a body that was withheld."""
        environ = self._environ | {"wsgi.input": body, "CONTENT_LENGTH": str(length)}
        try:
            if (reply := await self._in_thread(lambda: self._call(environ))) is None:
                return False
            await self._send(reply)
        except StreamClosedError:
            pass
        except Exception as fault:  # without its message, which may quote a cell
            print(f"A reply failed: {type(fault).__name__}", file=sys.stderr)
            self._connection.close()
        return True

    def _call(self, environ: WSGIEnvironment) -> _Reply | None:
        fits = int(environ["CONTENT_LENGTH"]) <= largest_request(self._app)
        app = self._app if fits else Response("That is too large to send.", 413, mimetype="text/plain")
        try:
            body, status, headers = run_wsgi_app(app, environ)
        except _BodyWanted:
            return None
        return _Reply(status, headers, body)

    async def _send(self, reply: _Reply) -> None:
        code, _, reason = reply.status.partition(" ")
        headers = HTTPHeaders(Date=http_date())
        for name, value in reply.headers:
            headers.add(name, value)
        try:
            start = ResponseStartLine("HTTP/1.1", int(code), reason)
            await self._connection.write_headers(start, headers, reply.take())
            while reply.ready or reply.has_more:
                await self._in_thread(reply.read_on)
                await self._connection.write(reply.take())
        finally:
            reply.close()

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        self._note(True)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._note(False)


def _from_head(start_line: RequestStartLine, headers: HTTPHeaders) -> WSGIEnvironment:
    method, target, version = start_line
    # "Remote_User" would pass for the proxy's "Remote-User", so names with an underscore are dropped.
    named = {f"HTTP_{name.upper().replace('-', '_')}": headers[name] for name in headers if "_" not in name}
    named.pop("HTTP_TRANSFER_ENCODING", None)  # Tornado has joined the chunks
    named.pop("HTTP_CONTENT_LENGTH", None)
    kind = named.pop("HTTP_CONTENT_TYPE", "")
    path, _, query = target.partition("?")
    return named | {
        "REQUEST_METHOD": method,
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "SERVER_PROTOCOL": version,
        "CONTENT_TYPE": kind,
    }
