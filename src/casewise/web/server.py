"""`casewise.serve`."""

import logging
import socket
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

import waitress

from casewise.casebook.casebook import Casebook
from casewise.errors import InputError
from casewise.web.app import create_app
from casewise.web.guards import MAX_REQUEST_BYTES

ADDRESS = "127.0.0.1"
THREADS = 8


def serve(
    casebook: str | Path | Casebook,
    port: int = 8000,
    *,
    allow_hosts: Collection[str] = (),
    ready: Callable[[str], None] = print,
) -> None:
    """Serve the consult page on 127.0.0.1 until interrupted.

    `allow_hosts` are more Host names to answer to. `ready` is called with the page's address.
    """
    hosts = [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts
    app = create_app(casebook.path if isinstance(casebook, Casebook) else Path(casebook), hosts)
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as fault:
        raise InputError(f"Cannot listen on port {port}: {fault.strerror}. Choose another --port.") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no fault
    server = waitress.create_server(
        app,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
        outbuf_overflow=1 << 30,  # or a large answer would pass through a temporary file
    )
    with closing(server):
        ready(f"http://{ADDRESS}:{listener.getsockname()[1]}/")
        server.run()
