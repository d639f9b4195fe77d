"""One casebook on the unit's network. It follows the computer's addresses, and renews its certificates."""

import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from ssl import SSLContext, SSLSocket
from threading import Event, Thread

from flask import Flask

from casewise.errors import CasewiseError, InputError, warn
from casewise.notices import Notice
from casewise.web.serving.addresses import addresses_for, require_address
from casewise.web.serving.certificates import Certificate, given_certificate, own_certificate, server_context
from casewise.web.serving.listener import Listener

CHECK_SECONDS = 10.0
_HOST_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)*")


class Network:
    """`address` is the one to listen on, or None for every private one. `names` are host names for it.

    `files` are the hospital's certificate and key. `ready` is called with each https:// address as it opens.
    """

    def __init__(
        self,
        app: Flask,
        address: str | None,
        port: int,
        ready: Callable[[str], None],
        names: Collection[str] = (),
        files: tuple[Path, Path] | None = None,
    ) -> None:
        self._app, self._address, self.port, self._ready, self._files = app, address, port, ready, files
        self._names = [name.lower() for name in names]
        if unfit := [name for name in self._names if not _HOST_NAME.fullmatch(name)]:
            raise InputError("{name!r} is not a host name, such as casewise.hospital.example.", unfit[0])
        self.certificates: dict[str, Certificate] = {}  # by each host to type, the likeliest first
        self.fault: Notice | None = None  # of the last check
        self._listeners: dict[str, Listener] = {}
        self._closing = Event()
        self._watcher = Thread(target=self._watch, daemon=True)
        app.extensions["network"] = self

    def address_of(self, host: str) -> str:
        return f"https://{host}/" if self.port == 443 else f"https://{host}:{self.port}/"

    def start(self, insist: bool = False) -> None:
        """With `insist`, a fault is not raised: the Wi-Fi may not be there yet, so it is tried again."""
        try:
            self._check() if insist else self._refresh()
        except BaseException:
            self.close()
            raise
        self._watcher.start()

    def close(self) -> None:
        self._closing.set()
        if self._watcher.is_alive():
            self._watcher.join()
        self._listen_on([])

    def _watch(self) -> None:
        while not self._closing.wait(CHECK_SECONDS):
            self._check()

    def _check(self) -> None:
        """After a fault, what was being served goes on."""
        try:
            self._refresh()
            self.fault = None
        except CasewiseError as fault:
            if str(fault.notice) != str(self.fault):
                warn(fault.notice)
            self.fault = fault.notice

    def _refresh(self) -> None:
        require_address(self._address)
        addresses = addresses_for(self._address)
        before, self.certificates = self.certificates, self._certificates_for(addresses)
        self._app.config["TRUSTED_HOSTS"] = [*self.certificates, *addresses]
        try:
            self._listen_on(addresses)
        except CasewiseError:
            self.certificates = {host: before[host] for host in before if host in self.certificates}
            raise
        for host in self.certificates:
            if host not in before:
                self._ready(self.address_of(host))

    def _certificates_for(self, addresses: list[str]) -> dict[str, Certificate]:
        if self._files is None:
            casebook = self._app.extensions["served"].casebook.path
            return {host: own_certificate(casebook, host) for host in (*self._names, *addresses)}
        given = given_certificate(*self._files)
        named = filter(_HOST_NAME.fullmatch, given.hosts)
        hosts = [*self._names, *filter(given.covers, addresses), *named]
        if not hosts or not all(map(given.covers, hosts)):
            raise InputError(
                "The certificate is only for {hosts:and}.",
                given.hosts,
                remedy="Give this server's name among them with {--allow_host}.",
            )
        return dict.fromkeys(hosts, given)

    def _listen_on(self, addresses: list[str]) -> None:
        for gone in {*self._listeners} - {*addresses}:
            self._listeners.pop(gone).close()
        for address in addresses:
            if address not in self._listeners:
                tls = server_context()
                tls.sni_callback = partial(self._choose_certificate, address)
                self._listeners[address] = Listener(self._app, address, self.port, tls)
                self.port = self._listeners[address].port

    def _choose_certificate(self, address: str, client: SSLSocket, name: str | None, _: SSLContext) -> None:
        """At each handshake, so a renewal needs no restart. A client that came by address sends no name."""
        known = self.certificates
        if found := known.get(name or "") or known.get(address) or next(iter(known.values()), None):
            client.context = found.context
