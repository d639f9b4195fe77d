"""“Use on our tablets”: a casebook of `casewise open` goes on the network, also after the next start.

The network gets an application of its own, which has none of the folder's routes.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock

from flask import Blueprint, Flask, abort, current_app, g, request
from flask.typing import ResponseReturnValue

from casewise.api.clinic.server_folder import server_folder
from casewise.api.launchers import write_launcher
from casewise.errors import MachineError
from casewise.output.files import make_folder
from casewise.web.access import acting_casebook, for_admins
from casewise.web.app import create_app
from casewise.web.base import done, go_to
from casewise.web.serving.listener import PortRefused
from casewise.web.serving.network import Network

PORTS = range(8443, 8463)  # the first free one is kept, since the tablets remember it

routes = Blueprint("switch", __name__)


def _setting_file(casebook: Path) -> Path:
    return server_folder(casebook) / "tablets.json"


def kept_setting(casebook: Path) -> tuple[str | None, int] | None:
    """The address and port, if tablets were turned on for this very file: a copy elsewhere starts off."""
    with suppress(OSError, ValueError, TypeError):
        path, address, port = json.loads(_setting_file(casebook).read_bytes())
        if path == str(casebook):
            return address, int(port)
    return None


class TabletSwitch:
    """`local` is the casebook's application on this computer. It gets the `Network` while that is on."""

    def __init__(self, local: Flask, ready: Callable[[str], None]) -> None:
        self._local, self._ready, self._lock = local, ready, Lock()
        self._casebook: Path = local.extensions["served"].casebook.path

    @property
    def network(self) -> Network | None:
        return self._local.extensions.get("network")

    def resume(self) -> None:
        setting = kept_setting(self._casebook)
        if setting and self._local.config["LOCKED"]:
            self._start(*setting, insist=True)
        elif setting:  # it has no users, as when a new casebook has taken an old one's name
            self.turn_off()

    def turn_on(self, address: str | None) -> None:
        with self._lock:
            if self.network:
                return
            port, file = self._start_on_a_free_port(address), _setting_file(self._casebook)
            try:
                make_folder(file.parent)
                file.touch(0o600)
                file.write_text(json.dumps([str(self._casebook), address, port]), "ascii")
            except OSError as fault:
                self.close()
                raise MachineError("Cannot write to {folder}: {why}.", file.parent, fault.strerror) from fault

    def turn_off(self) -> None:
        with self._lock:
            self.close()
            _setting_file(self._casebook).unlink(missing_ok=True)

    def close(self) -> None:
        if network := self._local.extensions.pop("network", None):
            network.close()

    def _start_on_a_free_port(self, address: str | None) -> int:
        taken = {kept[1] for other in self._casebook.parent.iterdir() if (kept := kept_setting(other))}
        for port in (port for port in PORTS[:-1] if port not in taken):
            with suppress(PortRefused):
                return self._start(address, port)
        return self._start(address, PORTS[-1])

    def _start(self, address: str | None, port: int, insist: bool = False) -> int:
        app = create_app(self._local.extensions["served"], on_network=True)
        network = Network(app, address, port, self._ready)
        network.start(insist)
        self._local.extensions["network"] = network
        return network.port


@routes.post("/tablets-on")
@for_admins
def turn_on() -> ResponseReturnValue:
    if not g.user:
        abort(403, "Turn on sign-in first.")
    switch = current_app.extensions["switch"]
    if not switch.network:
        switch.turn_on(request.form.get("address") or None)
        _log("tablets turned on")
    return go_to("tablets.tablets")


@routes.post("/tablets-off")
@for_admins
def turn_off() -> ResponseReturnValue:
    switch = current_app.extensions["switch"]
    was_on = bool(switch.network)
    switch.turn_off()
    if was_on:
        _log("tablets turned off")
    done("Tablets can no longer reach this casebook.")
    return go_to("tablets.tablets")


@routes.post("/make-launcher")
@for_admins
def make_launcher() -> ResponseReturnValue:
    root = current_app.extensions["workspace"].folder.root
    done("Made {file}. You can move it to the desktop.", write_launcher(["open", str(root)], root.name, root))
    return go_to("tablets.tablets")


def _log(action: str) -> None:
    with acting_casebook().writing() as ledger:
        ledger.log(action)
