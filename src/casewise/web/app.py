"""The consult application."""

from collections.abc import Collection, Sequence
from pathlib import Path

from flask import Flask, render_template
from flask.typing import ResponseReturnValue

from casewise.api.clinic.served import Renewing, ServedCasebook
from casewise.api.clinic.sessions import IDLE_MINUTES
from casewise.casebook.casebook import Casebook
from casewise.cases.intervals import share_of
from casewise.diagnosis import wording
from casewise.diagnosis.rounding import in_hundred
from casewise.errors import InputError
from casewise.notices import Notice
from casewise.web import (
    account_routes,
    admin_routes,
    backup_routes,
    borrow_routes,
    browse_routes,
    consult_routes,
    form_routes,
    intake_routes,
    json_routes,
    mode_routes,
    path_routes,
    photo_learning_routes,
    photo_routes,
    record_routes,
    share_routes,
    tablet_routes,
    track_routes,
    wording_routes,
)
from casewise.web.access import NOBODY, admit, is_admin, logins
from casewise.web.base import base_app, wants_json
from casewise.web.language import in_words
from casewise.web.layout import last_backup_time, when

_TOPICS = (
    *(consult_routes, form_routes, record_routes, photo_routes, browse_routes, track_routes),
    *(path_routes, mode_routes, borrow_routes, share_routes, photo_learning_routes),
    *(intake_routes, wording_routes, account_routes, admin_routes, backup_routes, json_routes),
)


def create_app(
    casebook: str | Path | Casebook | ServedCasebook,
    hosts: Collection[str] = (),
    *,
    user_header: str | None = None,
    idle_minutes: float = IDLE_MINUTES,
    links: Sequence[tuple[str, str]] = (),
    visitor_is_owner: bool = False,
    wait: bool = True,
    on_network: bool = False,
) -> Flask:
    """`hosts`, `user_header` and `idle_minutes` are as for `serve`.

    `links` are more labels and addresses for the masthead. A visitor who is known to own the file is its
    admin until it has users. Without `wait`, the pages show the progress of a model that is being renewed.
    Two applications that are given one `ServedCasebook` share its model, its jobs and its sessions.
    """
    if isinstance(casebook, ServedCasebook):
        served = casebook
    else:
        opened = casebook if isinstance(casebook, Casebook) else Casebook(casebook)
        served = ServedCasebook(opened, idle_minutes)
    has_users = bool(served.casebook.accounts.users())
    if user_header or hosts or on_network:
        require_users(served.casebook, user_header)
    if served is not casebook:
        served.prepare(wait)

    app = base_app(served.casebook.path, hosts, admit)
    app.extensions["served"] = served
    if on_network:
        # By that prefix, a browser takes the cookie only from this very host, and over TLS.
        cookie = f"__Host-{app.config['SESSION_COOKIE_NAME']}"
        app.config.update(SESSION_COOKIE_NAME=cookie, SESSION_COOKIE_SECURE=True)
        app.register_blueprint(tablet_routes.routes)
    app.config.update(
        SECRET_KEY=served.sessions.secret,
        REFUSAL_TEMPLATE="refusal.html",
        USER_HEADER=user_header,
        VISITOR_IS_OWNER=visitor_is_owner,
        LOCKED=has_users or on_network,
        # It is never set. Under its usual name, Flask-Login would read and delete another application's.
        REMEMBER_COOKIE_NAME=f"{app.config['SESSION_COOKIE_NAME']}-remember",
    )
    app.register_error_handler(Renewing, _ask_to_wait)
    logins.init_app(app, add_context_processor=False)
    app.jinja_env.filters["when"] = when
    app.jinja_env.globals.update(
        casebook=served.casebook.path.name,
        links=links,
        blueprints=app.blueprints,
        wording=wording,
        in_hundred=in_hundred,
        share_of=share_of,
        is_admin=is_admin,
        last_backup=last_backup_time,
        nobody=NOBODY,
    )
    for topic in _TOPICS:
        app.register_blueprint(topic.routes)
    return app


def require_users(casebook: Casebook, user_header: str | None) -> None:
    if not casebook.accounts.users():
        raise InputError(
            "The casebook has no users, so the proxy can name nobody."
            if user_header
            else "The casebook has no users, so anyone who reaches that host could read every case.",
            remedy="Add them with {casewise users}.",
        )


def _ask_to_wait(renewing: Renewing) -> ResponseReturnValue:
    if wants_json():
        told = Notice("The model is being updated. Try again in a moment.")
        return {"error": in_words(told)}, 503, {"Retry-After": "5"}
    return render_template("working.html", run=renewing.run), 503, {"Retry-After": "5"}
