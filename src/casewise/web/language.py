"""Which language a request is answered in."""

from typing import Any

from flask import current_app, g, has_request_context, request

from casewise.output.languages import ENGLISH, Language, codes, language

COOKIE = "casewise-language"


def reader() -> Language:
    """English for set-up and for programs. Else what the user chose, or what the browser asks for."""
    if (
        not has_request_context()
        or "served" not in current_app.extensions
        or request.path.startswith("/api/")
    ):
        return ENGLISH
    if "reader" not in g:
        known, chosen = codes(), request.cookies.get(COOKIE, "")
        g.reader = language(chosen if chosen in known else request.accept_languages.best_match(known, "en"))
    return g.reader


def in_words(told: Any) -> Any:
    return reader().shown(told)
