"""Setting up a tablet. These routes join only an application that is on the network, or can put one there."""

import segno
from flask import Blueprint, Response, abort, current_app, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from casewise.web.access import for_admins, for_anyone
from casewise.web.serving.addresses import own_addresses
from casewise.web.serving.network import Network

routes = Blueprint("tablets", __name__)


@routes.get("/tablets")
@for_admins
def tablets() -> ResponseReturnValue:
    network = _network()
    certificates = network.certificates if network else {}
    host = _asked_host() if _asked_host() in certificates else next(iter(certificates), None)
    return render_template(
        "tablets.html", network=network, certificates=certificates, host=host, addresses=own_addresses()
    )


@routes.get("/casewise.crt")
@for_anyone
def certificate() -> Response:
    """A tablet needs it before it can safely send a password. It holds only the address."""
    found = network.certificates.get(_asked_host()) if (network := _network()) else None
    if not (found and found.authority):
        abort(404, "There is no certificate to install.")
    return Response(found.authority.read_bytes(), mimetype="application/x-x509-ca-cert")


@routes.app_template_global()
def qr_code(address: str) -> Markup:
    return Markup(segno.make_qr(address, error="m").svg_inline(omitsize=True, light="#fff"))


def _network() -> Network | None:
    return current_app.extensions.get("network")


def _asked_host() -> str:
    return request.args.get("host") or request.host.partition(":")[0].lower()
