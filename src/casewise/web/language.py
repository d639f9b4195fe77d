"""Which language a request is answered in."""

import posixpath
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from flask import Flask, Response, current_app, g, has_request_context, redirect, request, url_for
from flask.typing import ResponseReturnValue

from casewise.output.languages import ENGLISH, Language, codes, language, name_of
from casewise.output.pages import speak
from casewise.reading.forms.words import form_text

COOKIE, KEPT_FOR = "casewise-language", timedelta(days=400)  # browsers keep none for longer


def offer_languages(app: Flask) -> None:
    speak(app.jinja_env, reader)
    app.jinja_env.globals.update(languages=_languages, address_in=_address_in, form_text=form_text)
    app.before_request(_leave_the_choice_behind)
    app.after_request(_keep_the_choice)


def reader() -> Language:
    """What the user chose, or else the first that the browser asks for."""
    if not _is_for_a_clinician():
        return ENGLISH
    if "reader" not in g:
        chosen = (request.args.get("language"), request.cookies.get(COOKIE))
        tags = (tag.lower() for tag, quality in request.accept_languages if quality)
        asked = (code for tag in tags for code in (tag, tag.partition("-")[0]))
        known = {code.lower(): code for code in codes()}
        wanted = (known[code.lower()] for code in (*chosen, *asked) if code and code.lower() in known)
        g.reader = language(next(wanted, ENGLISH.code))
    return g.reader


def in_words(told: Any) -> Any:
    return reader().shown(told)


def _is_for_a_clinician() -> bool:
    """Set-up and the JSON for programs are in English."""
    return (
        has_request_context() and "served" in current_app.extensions and not request.path.startswith("/api/")
    )


def _languages() -> dict[str, str]:
    """The name of each, by its code."""
    return {code: name_of(code) for code in codes()} if _is_for_a_clinician() else {}


def _address_in(code: str) -> str:
    """This page in another language. What can only be posted to gives way to the first page."""
    if request.url_rule and "GET" in (request.url_rule.methods or ()):
        return _this_page(language=code)
    return url_for("consult.consult", language=code)


def _this_page(**more: str) -> str:
    query = [(key, value) for key, value in request.args.items(multi=True) if key != "language"]
    address = f"./{quote(posixpath.basename(request.path))}?{urlencode([*query, *more.items()])}"
    return address.removesuffix("?")


def _leave_the_choice_behind() -> ResponseReturnValue | None:
    """If it stayed in the address, going back to that page would undo a later choice."""
    if request.method == "GET" and "language" in request.args and _is_for_a_clinician():
        return redirect(_this_page(), 303)
    return None


def _keep_the_choice(response: Response) -> Response:
    if request.args.get("language") in codes() and _is_for_a_clinician():
        secure = request.is_secure or current_app.config["SESSION_COOKIE_SECURE"]
        response.set_cookie(COOKIE, reader().code, KEPT_FOR, secure=secure, httponly=True, samesite="Lax")
    return response
