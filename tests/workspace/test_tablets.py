"""“Use on our tablets”. 127.0.0.2 stands for the computer's address on the unit's network."""

import re
import shutil
import socket
from contextlib import closing

import pytest

from casewise.api.workspace.workspace import Workspace
from casewise.casebook.records.events import list_events
from casewise.casebook.records.ledger import open_ledger
from casewise.errors import CasewiseWarning
from casewise.web import tablet_switch
from casewise.web.serving import addresses, network
from tests.clinic import checklist_study, quick_casebook
from tests.web.tablet import Tablet, until
from tests.web.visitor import PASSWORD
from tests.workspace.visitor import Visitor, words

PAGES, HOST = "/casebook/unit.casewise/", "127.0.0.2"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return quick_casebook(checklist_study(tmp_path_factory.mktemp("unit"), n=120), method="precedent")


@pytest.fixture(autouse=True)
def own(original, workspace, folder, monkeypatch):
    shutil.copy(original.path, folder)
    monkeypatch.setattr(addresses, "own_addresses", lambda: [*found])
    monkeypatch.setattr(tablet_switch, "PORTS", [0])
    found = [HOST]
    return found


def network_of(visitor):
    return visitor.app.extensions["casebooks"]._app("unit.casewise").extensions.get("network")


def turn_on(visitor):
    visitor.post(PAGES + "first-admin", name="Ada", password=PASSWORD, again=PASSWORD)
    return visitor.post(PAGES + "tablets-on")


@pytest.fixture
def tablet(visitor):
    turn_on(visitor)
    tablet = Tablet.of(network_of(visitor), HOST)
    assert tablet.sign_in("Ada") == 303
    return tablet


def test_it_is_off_until_an_admin_with_a_password_asks(visitor):
    assert "Turn on sign-in first" in words(visitor.get(PAGES + "tablets"))
    assert (visitor.post(PAGES + "tablets-on").status_code, network_of(visitor)) == (403, None)
    assert "Nothing leaves this computer" in words(visitor.get("/"))
    assert f"https://{HOST}:" in words(turn_on(visitor))
    assert "Nothing leaves this computer" not in words(visitor.get("/"))


def test_the_audit_trail_says_who_turned_it_on_and_off(visitor, folder):
    turn_on(visitor)
    for switch in ("on", "off", "off"):
        visitor.post(f"{PAGES}tablets-{switch}")
    with open_ledger(folder / "unit.casewise") as ledger:
        events = [(e.user, e.action) for e in list_events(ledger.database) if "tablets" in e.action]
    assert events == [("Ada", "tablets turned off"), ("Ada", "tablets turned on")]


def test_even_an_admins_tablet_gets_none_of_the_folders_pages(visitor, tablet):
    number = tablet.consult("N1")
    assert "N1" in words(visitor.get(f"{PAGES}record-{number}"))
    folders = {re.sub("<.*>", "a", rule.rule) for rule in visitor.app.url_map.iter_rules()}
    served = network_of(visitor)._app
    assert not [view for view in served.view_functions.values() if ".workspace" in view.__module__]
    own = {re.sub("<.*>", "a", rule.rule) for rule in served.url_map.iter_rules()}
    more = {PAGES, "/tables", "/tables/dropped", "/tablets-off", "/make-launcher", "/static/../../app.py"}
    for path in folders - own | more:
        assert tablet.get(path).status == 404, path
        assert tablet.post(path).status in (404, 405), path
    home = tablet.get(f"/?token={visitor.app.extensions['gate'].token}").text
    assert "All studies" not in home and "Whole tables" not in home


def test_next_morning_the_tablets_work_as_soon_as_the_network_is_there(visitor, tablet, own, monkeypatch):
    assert "Start casewise unit" in words(visitor.post(PAGES + "make-launcher"))
    visitor.close()
    with pytest.raises(ConnectionRefusedError):
        tablet.get("/")
    monkeypatch.setattr(network, "CHECK_SECONDS", 0.02)
    own.clear()
    with closing(Visitor(visitor.workspace)) as morning:
        with pytest.warns(CasewiseWarning, match="on no network"):
            morning.app.extensions["casebooks"].resume_tablets()
        own.append(HOST)
        until(lambda: not network_of(morning).fault)
        assert tablet.consult("N1")


def test_turning_off_lasts(visitor, tablet):
    visitor.post(PAGES + "tablets-off")
    with closing(Visitor(visitor.workspace)) as morning:
        morning.app.extensions["casebooks"].resume_tablets()
        with pytest.raises(ConnectionRefusedError):
            tablet.get("/")


def test_neither_a_copy_of_the_folder_nor_a_new_casebook_is_on(visitor, tablet, folder, original, tmp_path):
    visitor.close()
    shutil.copytree(folder, tmp_path / "copy")
    shutil.copy(original.path, folder)
    for place in (tmp_path / "copy", folder):
        with closing(Workspace(place)) as workspace, closing(Visitor(workspace)) as other:
            assert network_of(other) is None


def test_a_port_that_is_taken_is_passed_over(visitor, monkeypatch):
    with socket.create_server((HOST, 0)) as taken:
        monkeypatch.setattr(tablet_switch, "PORTS", [taken.getsockname()[1], 0])
        turn_on(visitor)
        assert network_of(visitor).port != taken.getsockname()[1]


def test_with_no_network_it_says_so_and_stays_off(visitor, own):
    own.clear()
    assert "on no network" in words(turn_on(visitor))
    assert network_of(visitor) is None
