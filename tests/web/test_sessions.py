"""A restart signs nobody out, and brings nobody back."""

import pytest

from casewise.api.clinic.server_folder import server_folder
from casewise.errors import CasewiseWarning
from casewise.web.app import create_app
from tests.clinic import traces
from tests.support import run
from tests.web.test_access import clock, signed_in  # noqa: F401
from tests.web.visitor import Visitor


def after_a_restart(visitor, casebook, **settings):
    """A second server with the same browser. The first is not even closed, as after a power cut."""
    again, name = Visitor(casebook, **settings), visitor.app.config["SESSION_COOKIE_NAME"]
    again.client.set_cookie(name, visitor.client.get_cookie(name).value)
    again.hidden = visitor.hidden
    return again


def test_an_open_page_can_still_save(admin, staffed):
    assert staffed.record(after_a_restart(admin, staffed).save("N1")).history[0].user == "Ada"


def test_signing_out_holds_on_every_server(admin, staffed):
    other, copied = after_a_restart(admin, staffed), after_a_restart(admin, staffed)
    assert signed_in(other)
    admin.post("/sign-out")
    assert (signed_in(other), signed_in(after_a_restart(copied, staffed))) == (False, False)


def test_idle_time_runs_on_while_the_server_is_off(clock, admin, staffed):  # noqa: F811
    for _ in range(2):
        clock[0] += 29 * 60
        assert signed_in(after_a_restart(admin, staffed))
    clock[0] += 31 * 60
    assert not signed_in(after_a_restart(admin, staffed, idle_minutes=600))


def test_a_clock_that_is_put_back_keeps_nobody_signed_in(clock, admin):  # noqa: F811
    clock[0] -= 24 * 3600
    assert not signed_in(admin)


def test_a_forgotten_password_is_reset_by_the_files_owner(admin, staffed, monkeypatch):
    monkeypatch.setattr("casewise.cli.serving._password", lambda _: "some new words")
    assert run("users", staffed.path, "--reset", "Ada").exit_code == 0
    assert (signed_in(admin), signed_in(after_a_restart(admin, staffed))) == (False, False)
    admin.reload()
    admin.sign_in("Ada", "some new words")
    assert "password changed" in admin.get("/audit-trail").text.lower()


def test_the_file_holds_no_key_to_a_session(admin, staffed):
    with admin.client.session_transaction() as session:
        assert traces(server_folder(staffed.path), session["_user_id"], "Ada") == []


def test_a_damaged_file_keeps_nobody_out(staffed):
    server_folder(staffed.path).mkdir()
    (server_folder(staffed.path) / "sessions.sqlite").write_text("damaged" * 100)
    with pytest.warns(CasewiseWarning, match="A restart will sign everyone out"):
        visitor = Visitor(None, app=create_app(staffed))
    visitor.sign_in("Ben")
    assert signed_in(visitor)
