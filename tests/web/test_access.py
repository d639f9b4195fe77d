import re

import pytest

from casewise import InputError
from casewise.api.clinic import sessions
from casewise.web.app import create_app
from tests.support import run
from tests.web.visitor import BLAND, PASSWORD, Visitor, words

OPEN = {"static", "theme", "account.sign_in"}
ADMINS_ONLY = {"records.correct", "records.erase", "track.model", "track.refit", "track.stop", "track.use"}
ADMINS_ONLY |= {"records.readmit", "wordings.outcomes", "wordings.reclass"}


def every_request(app):
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"} if rule.endpoint not in OPEN else ():
            yield rule.endpoint, method, re.sub("<.*>", "1", rule.rule)


def is_for_admins(endpoint):
    return endpoint in ADMINS_ONLY or endpoint.startswith(
        ("admin.", "backups.", "borrow.", "form.", "modes.", "sharing.", "photo_learning.", "photos.removing")
    )


def signed_in(visitor):
    return visitor.client.get("/cases").status_code == 200


@pytest.fixture
def clock(monkeypatch):
    seconds = [float(int(sessions.time()))]
    monkeypatch.setattr(sessions, "monotonic", lambda: seconds[0])
    monkeypatch.setattr(sessions, "time", lambda: seconds[0])
    return seconds


def test_every_route_is_refused_to_a_stranger(staffed):
    stranger, before = Visitor(staffed), staffed.path.read_bytes()
    requests = [*every_request(stranger.app)]
    assert len(requests) > 40
    for endpoint, method, address in requests:
        response = stranger.client.open(address, method=method, data=stranger.hidden)
        refused = (401, None) if endpoint.startswith("api.") else (303, "sign-in")
        assert (response.status_code, response.location) == refused, (method, address)
    assert staffed.path.read_bytes() == before


@pytest.mark.parametrize("who", ["a clinician", "a visitor of a casebook without users"])
def test_just_the_admins_routes_are_refused_to(who, staffed, casebook):
    visitor = Visitor(staffed if who == "a clinician" else casebook)
    visitor.sign_in("Ben")
    before = staffed.path.read_bytes(), casebook.path.read_bytes()
    also_refused = {
        "account.first_admin",
        "records.reopen",
        "photos.remove",
    }  # the last two on a confirmed case
    for endpoint, method, address in every_request(visitor.app):
        if endpoint != "account.sign_out":
            status = visitor.client.open(address, method=method, data=visitor.hidden).status_code
            assert (status == 403) == (is_for_admins(endpoint) or endpoint in also_refused), (method, address)
            assert status < 500, (method, address)
    assert (staffed.path.read_bytes(), casebook.path.read_bytes()) == before


def test_a_first_user_locks_a_running_server(casebook):
    visitor = Visitor(casebook)
    assert signed_in(visitor)
    run("users", casebook.path, "--add", "Ada", "--role", "admin", "--no-password")
    assert not signed_in(visitor)
    assert visitor.sign_in("Ada", "").status_code == 401


def test_the_files_owner_can_become_its_first_admin(casebook):
    visitor = Visitor(casebook, visitor_is_owner=True)
    assert "Add a user" in words(visitor.post("/first-admin", name="Ada", password=PASSWORD, again=PASSWORD))
    assert visitor.client.get("/first-admin").status_code == 403
    assert not signed_in(visitor.colleague())


def test_the_files_owner_is_its_admin_until_it_has_users(casebook):
    owner = Visitor(casebook, visitor_is_owner=True)
    assert [owner.client.get(page).status_code for page in ("/model", "/erase-1", "/audit-trail")] == [
        200
    ] * 3
    assert owner.get("/users").request.path == "/first-admin"
    added = owner.post("/add-user", name="Ben", role="clinician", password=PASSWORD, again=PASSWORD)
    assert (added.status_code, casebook.accounts.users()) == (403, [])
    casebook.accounts.add("Ben", "clinician", PASSWORD)
    owner.sign_in("Ben")
    assert owner.client.get("/model").status_code == 403


def test_another_host_is_refused_without_users(casebook):
    result = run("serve", casebook.path, "--port", 0, "--allow-host", "casewise.hospital.example")
    assert result.exit_code == 2
    assert re.search("no users.*`casewise users`", result.stderr)


@pytest.mark.parametrize("from_the_start", [True, False])
def test_removing_the_last_user_does_not_open_a_running_server(casebook, from_the_start):
    visitor = None if from_the_start else Visitor(casebook, visitor_is_owner=True)
    casebook.accounts.add("Ada", "admin", PASSWORD)
    visitor = visitor or Visitor(casebook)
    visitor.sign_in("Ada")
    assert "lets nobody in" in run("users", casebook.path, "--remove", "Ada").stderr
    for one in (visitor, visitor.colleague()):
        assert {one.get(page).status_code for page in ("/", "/cases", "/sign-in", "/first-admin")} == {403}
        assert one.client.get("/api/model").status_code == 401
    casebook.accounts.add("Ben", "clinician", PASSWORD)
    assert signed_in(visitor.colleague("Ben"))


CHROME = "text/html,application/xhtml+xml,image/avif,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"


@pytest.mark.parametrize("headers", [{"Accept": CHROME}, {"Accept": "*/*"}, {}])
def test_signing_in_leads_to_the_page_that_was_wanted(staffed, headers):
    visitor = Visitor(staffed)
    visitor.get("/record-3", headers=headers)
    visitor.get("/photo-1", headers={"Accept": "image/avif,image/*,*/*;q=0.8"})
    assert visitor.sign_in(" cléo").request.path == "/record-3"


def test_another_applications_cookie_is_left_alone(staffed):
    client = create_app(staffed, user_header="Remote-User").test_client()
    client.set_cookie("remember_token", "7|of another application")
    assert client.get("/cases", headers={"Remote-User": "Ben"}).status_code == 200


def test_a_sign_in_page_from_before_a_restart_leads_to_one_that_works(staffed):
    visitor = Visitor(staffed)
    again = visitor.post("/sign-in", name="Ben", password=PASSWORD, csrf_token="from before")
    visitor.agree(again, name="Ben", password=PASSWORD)
    assert signed_in(visitor)


@pytest.mark.parametrize("name", ["Ben", "Nobody"])
def test_guessing_is_slowed_alike_for_names_that_exist_and_not(staffed, clock, name):
    visitor = Visitor(staffed)
    assert [visitor.sign_in(name, "a guess").status_code for _ in range(6)] == [401] * 5 + [429]
    assert visitor.sign_in(name).status_code == 429
    clock[0] += 15
    assert visitor.sign_in(name, "a guess").status_code == 401
    assert "30 seconds" in words(visitor.sign_in(name))
    clock[0] += 30
    visitor.sign_in(name)
    assert signed_in(visitor) == (name == "Ben")


def test_an_idle_user_is_signed_out_though_their_page_keeps_asking(admin, clock):
    for minutes in (29, 29):
        clock[0] += minutes * 60
        assert signed_in(admin)
    clock[0] += 29 * 60
    assert admin.client.get("/pulse", headers={"X-Unattended": "1"}).status_code == 200
    clock[0] += 2 * 60
    assert not signed_in(admin)


def test_signing_out_ends_the_session_on_the_server(admin):
    name = admin.app.config["SESSION_COOKIE_NAME"]
    cookie = admin.client.get_cookie(name).value
    admin.post("/sign-out")
    admin.client.set_cookie(name, cookie)
    assert not signed_in(admin)


def test_a_removed_user_or_a_new_password_signs_out_at_once(admin, staffed):
    ben, cleo = admin.colleague("Ben"), admin.colleague("Cléo")
    admin.post("/change-user", name="Ben", remove="yes")
    admin.post("/add-user", name="Ben", role="clinician", password=PASSWORD, again=PASSWORD)
    assert (signed_in(ben), signed_in(cleo)) == (False, True)
    elsewhere = admin.colleague("Cléo")
    cleo.post("/password", old=PASSWORD, password="some other words", again="some other words")
    assert (signed_in(cleo), signed_in(elsewhere)) == (True, False)
    assert admin.post("/change-user", name="ada", remove="yes").status_code == 400
    assert [user.name for user in staffed.accounts.users()] == ["Ada", "Ben", "Cléo"]


def test_a_token_opens_the_json_routes_alone_until_it_is_revoked(admin):
    secret = re.search("<code>(.*)</code>", admin.post("/add-token", name="records system").text)[1]
    client, headers = admin.colleague().client, {"Authorization": f"Bearer {secret}"}
    assert client.post("/api/diagnose", json={"findings": BLAND}, headers=headers).json["risk"] < 0.2
    assert client.get("/cases", headers=headers).status_code == 303
    assert client.get("/api/model", headers={"Authorization": "Bearer other"}).status_code == 401
    admin.post("/remove-token", name="records system")
    assert client.get("/api/model", headers=headers).status_code == 401


def test_a_proxys_header_counts_only_where_it_is_trusted(staffed, casebook):
    def status(app, address, name):
        headers = {"Remote-User": name.encode().decode("latin-1")} if name else {}
        return app.test_client().get(address, headers=headers).status_code

    trusting = create_app(staffed, user_header="Remote-User")
    assert [status(trusting, "/cases", name) for name in ("cléo", "Dan", None)] == [200, 403, 403]
    assert [status(trusting, "/users", name) for name in ("Ada", "Ben")] == [200, 403]
    assert status(create_app(staffed), "/cases", "Ada") == 303
    for user in staffed.accounts.users():
        staffed.accounts.remove(user.name)
    assert status(trusting, "/cases", None) == 403
    with pytest.raises(InputError, match="no users"):
        create_app(casebook, user_header="Remote-User")
