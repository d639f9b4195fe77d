"""The consult application."""

from collections.abc import Collection, Sequence
from pathlib import Path

from flask import Flask

from casewise.api.clinic.desk import Desk
from casewise.api.clinic.form import readable
from casewise.casebook.casebook import Casebook
from casewise.cases.findings import value_text
from casewise.diagnosis import wording
from casewise.web import browse_routes, consult_routes, json_routes, saved_routes
from casewise.web.base import base_app


def create_app(
    casebook: str | Path | Casebook, hosts: Collection[str] = (), *, links: Sequence[tuple[str, str]] = ()
) -> Flask:
    """`hosts` are more Host names to answer to. `links` are more labels and addresses for the masthead."""
    desk = Desk(casebook if isinstance(casebook, Casebook) else Casebook(casebook))
    desk.adviser().warm_up()

    app = base_app(desk.casebook.path, hosts)
    app.extensions["desk"] = desk
    app.config["REFUSAL_TEMPLATE"] = "page.html"
    app.jinja_env.globals.update(
        casebook=desk.casebook.path.name,
        links=links,
        wording=wording,
        value_text=value_text,
        readable=readable,
    )
    for module in (consult_routes, saved_routes, browse_routes, json_routes):
        app.register_blueprint(module.routes)
    return app
