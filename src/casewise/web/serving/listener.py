"""One application on one address and port."""

import asyncio
import logging
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from ssl import SSLContext
from threading import Event, Thread
from typing import Any

from flask import Flask
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerConnectionDelegate

from casewise.errors import InputError
from casewise.web.serving.exchange import Exchange

LOOPBACK = "127.0.0.1"
THREADS = 8
MOST_CONNECTIONS = 150  # macOS lets a program open 256 files
PATIENCE_SECONDS = 30.0  # for the handshake with the headers, and then for each piece of a body or a reply
LONGEST_UPLOAD_SECONDS = 900


class PortRefused(InputError):
    pass


@dataclass
class _Peer:
    address: str
    heard: float
    is_served: bool = False  # the application is at work for it


class Listener(HTTPServerConnectionDelegate):
    """Serves from a thread of its own until it is closed. Port 0 takes a free one."""

    def __init__(self, app: Flask, address: str, port: int, tls: SSLContext | None = None) -> None:
        try:
            self._socket = socket.create_server((address, port))
        except OSError as fault:
            raise PortRefused(
                "Cannot listen on port {port}: {cause}.",
                port,
                fault.strerror,
                remedy="Choose another {--port}.",
            ) from None
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._app, self._tls = app, tls
        self._environ = {
            "SERVER_NAME": address,
            "SERVER_PORT": str(self.port),
            "SCRIPT_NAME": "",
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "https" if tls else "http",
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": False,
            "wsgi.run_once": False,
        }
        self._peers: dict[Any, _Peer] = {}  # by Tornado's connection
        self._threads, self._closing = ThreadPoolExecutor(THREADS), Event()
        # It tells of every failed handshake, and quotes what a client sent.
        logging.getLogger("tornado.general").setLevel(logging.CRITICAL)
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._threads.shutdown(cancel_futures=True)

    def _run(self) -> None:
        # On Windows, Tornado would need one more thread to work with the default kind of loop.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = HTTPServer(
            self,
            ssl_options=self._tls,
            body_timeout=LONGEST_UPLOAD_SECONDS,
            max_body_size=sys.maxsize,  # each route has its own limit: see `Exchange`
            max_buffer_size=1 << 20,
        )
        server.add_socket(self._socket)
        while not self._closing.is_set():
            await asyncio.sleep(0.2)
            for connection, peer in self._waiting():
                if time.monotonic() - peer.heard > PATIENCE_SECONDS:
                    self._drop(connection)
        server.stop()
        await server.close_all_connections()

    def start_request(self, server_conn: Any, request_conn: Any) -> Exchange:
        """Tornado calls it as soon as a connection opens, and again after each reply."""
        peer = self._peers[server_conn] = _Peer(server_conn.context.remote_ip, time.monotonic())
        if len(self._peers) > MOST_CONNECTIONS:
            self._make_room()

        def note(is_served: bool) -> None:
            peer.heard, peer.is_served = time.monotonic(), is_served

        environ = self._environ | {"REMOTE_ADDR": peer.address}
        return Exchange(self._app, self._threads, request_conn, environ, note)

    def on_close(self, server_conn: object) -> None:
        self._peers.pop(server_conn, None)

    def _make_room(self) -> None:
        """Whoever has the most connections loses the quietest, so that stalled ones keep nobody out."""
        held = Counter(peer.address for peer in self._peers.values())
        self._drop(max(self._waiting(), key=lambda pair: (held[pair[1].address], -pair[1].heard))[0])

    def _waiting(self) -> list[tuple[Any, _Peer]]:
        return [(connection, peer) for connection, peer in self._peers.items() if not peer.is_served]

    def _drop(self, connection: Any) -> None:
        del self._peers[connection]
        connection.stream.close()


def wait_for_interrupt() -> None:
    """Return at Ctrl+C. On Windows that cuts a sleep short, but no wait for a thread."""
    try:
        while True:
            time.sleep(3600)
    except KeyboardInterrupt:
        return
