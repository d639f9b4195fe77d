"""Signing in and out, one's own password, and what becomes of an unsaved consult meanwhile."""

from typing import Any

from flask import Blueprint, abort, current_app, flash, g, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user, logout_user
from flask_wtf.csrf import CSRFError, generate_csrf

from casewise.api.clinic.sessions import TooManyTries
from casewise.casebook.accounts import User
from casewise.errors import InputError
from casewise.notices import Notice
from casewise.web.access import SignedIn, acting_casebook, acting_name, for_anyone
from casewise.web.base import done, go_to, wants_json
from casewise.web.language import in_words
from casewise.web.layout import current_casebook, currently_served

routes = Blueprint("account", __name__)


@routes.route("/sign-in", methods=["GET", "POST"])
@for_anyone
def sign_in() -> ResponseReturnValue:
    if not g.users or current_app.config["USER_HEADER"] or (g.user and request.method != "POST"):
        return go_to("consult.consult")
    if request.method != "POST":
        return render_template("sign_in.html")
    if "drafts" in request.form:
        return _keep_drafts()
    try:
        name, password = request.form.get("name", ""), request.form.get("password", "")
        device = request.remote_addr if request.is_secure else None  # behind a proxy, all share one address
        user = currently_served().sessions.check(name, password, device)
    except InputError as fault:
        return render_template("sign_in.html", refusal=fault), 429 if isinstance(fault, TooManyTries) else 401
    wanted = session.get("wanted", "/")
    _begin(user)
    return redirect(f".{wanted}", 303)


@routes.errorhandler(CSRFError)
def out_of_date(_: CSRFError) -> ResponseReturnValue:
    """As when the sign-in page was left open in a browser that has since dropped its cookie."""
    if wants_json():
        return {"error": in_words(Notice("The page is out of date."))}, 403
    flash(in_words(Notice("Nothing was changed: the page was out of date. Try again.")), "fault")
    return go_to("account.sign_in")


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    _end()
    session["left"] = True  # so that the sign-in page drops the drafts of every tab
    done("You are signed out.")
    return go_to("account.sign_in")


@routes.get("/pulse")
def pulse() -> dict[str, Any]:
    """What an open page must know to stay truthful, and to send a form after a restart."""
    models = [f"{r.number} {r.checksum} {g.mode}" for r in current_casebook().revisions() if r.in_use]
    return {"user": acting_name(), "token": generate_csrf(), "model": "".join(models)}


@routes.route("/password", methods=["GET", "POST"])
def password() -> ResponseReturnValue:
    if not g.user or current_app.config["USER_HEADER"]:
        abort(404, "There is no password to change here.")
    if request.method != "POST":
        return render_template("password.html")
    sessions = currently_served().sessions
    sessions.check(g.user.name, request.form.get("old", ""))
    acting_casebook().accounts.set_password(g.user.name, new_password())
    _begin(sessions.check(g.user.name, new_password()))
    done("Your password is changed, and you are signed out everywhere else.")
    return go_to("consult.consult")


@routes.route("/first-admin", methods=["GET", "POST"])
def first_admin() -> ResponseReturnValue:
    """Only where the visitor is known to own the file: anyone else could lock its owner out."""
    if g.locked or not current_app.config["VISITOR_IS_OWNER"]:
        abort(403, "Only whoever keeps the casebook's file can add its first user.")
    if request.method != "POST":
        return render_template("first_admin.html")
    name = request.form.get("name", "")
    acting_casebook().accounts.add(name, "admin", new_password())
    _begin(currently_served().sessions.check(name, new_password()))
    done("Sign-in is on, and you are the admin. Add your colleagues here.")
    return go_to("admin.users")


def new_password() -> str:
    if request.form.get("password") != request.form.get("again"):
        raise InputError("The two new passwords differ. Type them again.")
    return request.form.get("password", "")


def _begin(user: User) -> None:
    _end()
    login_user(SignedIn(user, currently_served().sessions.open(user)))
    session["last_user"] = user.name


def _end() -> None:
    currently_served().sessions.close(current_user.get_id() or "")
    logout_user()
    session.clear()


def _keep_drafts() -> ResponseReturnValue:
    """An idle user's drafts leave the browser, and wait in memory until that user signs in again."""
    if "last_user" not in session:
        abort(403)
    return {"key": currently_served().drafts.put(session["last_user"], request.form["drafts"])}


@routes.post("/drafts")
def drafts() -> dict[str, Any]:
    return {"drafts": currently_served().drafts.take(acting_name(), request.form.get("key", ""))}
