"""Who may see what. Once a casebook has a user, every view needs one, unless it is marked otherwise."""

from dataclasses import dataclass

from flask import abort, current_app, g, request, session
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user

from casewise.casebook.accounts import Token, User, list_users
from casewise.casebook.casebook import Casebook
from casewise.cases.text import spelling_key
from casewise.notices import Notice
from casewise.web.base import go_to, wants_json
from casewise.web.guards import View, current_view
from casewise.web.language import in_words
from casewise.web.layout import current_casebook, currently_served

NOBODY = "(not signed in)"  # in the audit trail of a casebook without users
_WITHOUT_DATA = ("static", "theme")

logins = LoginManager()


@dataclass(eq=False)
class SignedIn(UserMixin):
    user: User
    id: str  # the session's key; empty if the proxy named the user


def for_admins(view: View) -> View:
    vars(view)["for"] = "admins"
    return view


def for_anyone(view: View) -> View:
    vars(view)["for"] = "anyone"
    return view


def for_record_systems(view: View) -> View:
    """Only a token opens it, even without users. A cookie never does, so it needs no CSRF token."""
    vars(view)["for"] = "record systems"
    return view


def acting_name() -> str:
    if token := g.get("token"):
        return f"{token.name} (token)"
    return g.user.name if g.user else NOBODY


def acting_casebook() -> Casebook:
    """For changes, which the audit trail puts under this user's name."""
    return current_casebook().acting_as(acting_name())


def is_admin() -> bool:
    """In a casebook without users, whoever is known to own the file may do what an admin does."""
    if user := g.get("user"):
        return user.is_admin
    return current_app.config["VISITOR_IS_OWNER"] and not g.get("locked", True)


def admit() -> ResponseReturnValue | None:
    """Sets `g.users`, `g.user` and `g.mode`, and turns away whoever may not see this view."""
    g.user, g.locked = None, True
    if request.routing_exception or request.endpoint in _WITHOUT_DATA:
        return None
    with current_casebook().reading() as ledger:
        g.users, g.mode = list_users(ledger.database), ledger.mode
        if request.endpoint == "consult.answer":  # so that a click opens the file only once
            g.adviser = currently_served().ready_adviser(ledger)
    if g.users:  # for as long as this server runs, even if its last user is removed
        current_app.config["LOCKED"] = True
    g.locked = current_app.config["LOCKED"]
    if g.locked and current_user.is_authenticated:
        g.user = current_user.user
    audience = getattr(current_view(), "for", "users")
    if audience == "record systems":
        return _admit_record_system()
    if g.locked and not g.user and audience != "anyone" and not _token():
        return _ask_to_sign_in()
    if audience == "admins" and not is_admin():
        abort(
            403,
            "Only an admin may do that."
            if g.locked
            else "Only an admin may do that. This casebook has no users yet.",
        )
    return None


@logins.user_loader
def _from_session(key: str) -> SignedIn | None:
    if current_app.config["USER_HEADER"]:
        return None
    # A page's own polling is no activity, or an open tab would never be signed out.
    user = currently_served().sessions.user(key, g.users, active="X-Unattended" not in request.headers)
    return SignedIn(user, key) if user else None


@logins.request_loader
def _from_proxy(_: object) -> SignedIn | None:
    header = current_app.config["USER_HEADER"]
    # WSGI reads a header's bytes as Latin-1, and proxies write UTF-8.
    name = request.headers.get(header, "").encode("latin-1").decode(errors="replace") if header else ""
    named = (user for user in g.users if spelling_key(user.name) == spelling_key(name))
    return next((SignedIn(user, "") for user in named), None)


def _token() -> Token | None:
    given = request.authorization
    secret = given.token if request.blueprint == "api" and given and given.type == "bearer" else None
    return None if secret is None else current_casebook().accounts.token(secret)


def _admit_record_system() -> ResponseReturnValue | None:
    g.token = _token()
    if g.token is None:
        message = "Consults need a token. Send one in the header `Authorization: Bearer TOKEN`."
        return {"error": message}, 401, {"WWW-Authenticate": "Bearer"}
    if not g.token.keeps_consults:
        return {
            "error": "This token may only ask for answers. An admin can add one that keeps consults."
        }, 403
    return None


def _ask_to_sign_in() -> ResponseReturnValue:
    if request.blueprint == "api":
        message = "This casebook has users. Send a token in the header `Authorization: Bearer TOKEN`."
        return {"error": message}, 401, {"WWW-Authenticate": "Bearer"}
    if current_app.config["USER_HEADER"]:
        abort(403, "The hospital's sign-in did not name a user of this casebook. Ask its admin to add you.")
    if not g.users:
        abort(403, "This casebook's last user was removed. Whoever keeps it can add one.")
    if wants_json():
        return {"error": in_words(Notice("You are signed out.")), "sign_in": True}, 401
    # A browser that asks for a photo accepts a page too, but with a lower quality.
    if request.method == "GET" and (
        not request.accept_mimetypes or request.accept_mimetypes["text/html"] == 1
    ):
        session["wanted"] = request.full_path.removesuffix("?")
    return go_to("account.sign_in")
