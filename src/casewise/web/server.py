"""`casewise.serve`."""

from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

from flask import Flask

from casewise.api.clinic.sessions import IDLE_MINUTES
from casewise.casebook.casebook import Casebook
from casewise.errors import InputError
from casewise.threads import one_thread
from casewise.web.app import create_app, require_users
from casewise.web.serving.listener import LOOPBACK, Listener, wait_for_interrupt
from casewise.web.serving.network import Network


def serve(
    casebook: str | Path | Casebook,
    port: int = 8000,
    *,
    allow_hosts: Collection[str] = (),
    ready: Callable[[str], None] = print,
    user_header: str | None = None,
    idle_minutes: float = IDLE_MINUTES,
    network: bool | str = False,
    cert: str | Path | None = None,
    key: str | Path | None = None,
) -> None:
    """Serve the consult page until interrupted: on 127.0.0.1, unless `network` is given.

    `allow_hosts` are more Host names to answer to. `ready` is called with the page's address.
    `user_header` is a request header in which a proxy names the user, who then needs no password.
    Otherwise a user is signed out after `idle_minutes`.

    `network` is one of this computer's IPv4 addresses, or True for every private one. The pages are then
    served over TLS, with the files `cert` and `key` or a certificate of casewise's own, and `ready` is called
    for each address.
    """
    hosts = [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts
    casebook = casebook if isinstance(casebook, Casebook) else Casebook(casebook)
    check_settings(casebook, hosts, user_header, network, cert, key)
    app = create_app(
        casebook, hosts, user_header=user_header, idle_minutes=idle_minutes, on_network=bool(network)
    )
    # One limit for the whole run, so that no request lifts it while another is at work.
    with closing(app.extensions["served"]), one_thread():
        if not network:
            return run(app, port, ready)
        files = (Path(cert), Path(key)) if cert and key else None
        address = network if isinstance(network, str) else None
        with closing(Network(app, address, port, ready, hosts, files)) as served:
            served.start()
            return wait_for_interrupt()


def check_settings(
    casebook: Casebook,
    allow_hosts: Collection[str],
    user_header: str | None,
    network: bool | str,
    cert: str | Path | None,
    key: str | Path | None,
    **_: object,
) -> None:
    """Refuse settings of `serve` that do not go together."""
    if allow_hosts or user_header or network:
        require_users(casebook, user_header)
    if (cert or key) and not (cert and key and network):
        raise InputError(
            "A certificate goes with its key, and is for the network.",
            remedy="Give {--network}, {--cert} and {--key} together.",
        )
    if network and user_header:
        raise InputError(
            "Anyone on the network could send the header that names the user.",
            remedy="Use {--user_header} only behind a proxy, without {--network}.",
        )


def run(app: Flask, port: int, ready: Callable[[str], None]) -> None:
    """Serve an application to this computer alone, until interrupted."""
    with closing(Listener(app, LOOPBACK, port)) as listener:
        ready(f"http://{LOOPBACK}:{listener.port}/")
        wait_for_interrupt()
