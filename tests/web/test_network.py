"""A casebook on the network, with no proxy in front. Addresses of 127.0.0.0/8 stand for the unit's own."""

import re
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import ifaddr
import pytest

from casewise.errors import CasewiseWarning
from casewise.web.serving import addresses, network
from tests.browser import accessibility_faults, running, scrolls_sideways
from tests.support import run
from tests.web.tablet import Tablet, on_network, until
from tests.web.test_access import every_request
from tests.web.visitor import SUSPICIOUS, hidden_in


@pytest.fixture
def served(staffed):
    with on_network(staffed) as served:
        yield served


def test_the_command_serves_a_tablet_and_a_restart_signs_nobody_out(staffed):
    with running("serve", staffed.path, "--network", "127.0.0.1", "--port", 0) as server:
        trust, fingerprint, _ = (server.stdout.readline().strip() for _ in range(3))
        authority = Path(trust.removeprefix("Each device must trust "))
        tablet = Tablet(server.address, authority)
        assert tablet.get("/casewise.crt").content == authority.read_bytes()
        assert tablet.sign_in("Ben") == 303
        record = staffed.record(tablet.consult("N1"))
    assert SUSPICIOUS.items() <= record.cells.items()
    assert (record.history[0].user, len(record.photos)) == ("Ben", 1)
    with on_network(staffed, port=tablet.address.port) as again:
        assert fingerprint.endswith(again.certificates["127.0.0.1"].fingerprint)
        assert staffed.record(tablet.consult("N2")).history[0].user == "Ben"


def test_plain_http_gets_nothing(served):
    with socket.create_connection(("127.0.0.1", served.port), 30) as client, suppress(ConnectionResetError):
        client.sendall(b"GET /sign-in HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        assert len(client.recv(4096)) <= 7  # at most a TLS alert


def test_every_route_but_the_certificate_refuses_a_stranger(served, staffed):
    stranger, before = Tablet.of(served), staffed.path.read_bytes()
    stranger.hidden = hidden_in(stranger.get("/sign-in"))
    requests = [one for one in every_request(served.app) if one[0] != "tablets.certificate"]
    assert len(requests) > 40
    for endpoint, method, path in requests:
        reply = stranger.post(path) if method == "POST" else stranger.get(path, **{"Remote-User": "Ada"})
        refused = (401, None) if endpoint.startswith("api.") else (303, "sign-in")
        assert (reply.status, reply.location) == refused, (method, path)
    assert stranger.get("/sign-in", Host="other.example").status == 400
    assert staffed.path.read_bytes() == before


def test_eight_tablets_at_once_get_no_error_while_another_stalls(served, staffed):
    def clinic(number):
        tablet = Tablet.of(served)
        assert tablet.sign_in("Ben") == 303
        return tablet.consult(f"N{number}")

    with socket.create_connection(("127.0.0.1", served.port)), ThreadPoolExecutor(8) as tablets:
        records = [staffed.record(number) for number in tablets.map(clinic, range(8))]
    assert [(record.id, len(record.photos)) for record in records] == [(f"N{n}", 1) for n in range(8)]


def test_cookies_travel_only_over_tls(served):
    tablet = Tablet.of(served)
    tablet.sign_in("Ben")
    ((name, cookie),) = tablet.cookies.items()
    assert name.startswith("__Host-")
    assert (cookie["secure"], cookie["httponly"], cookie["path"], cookie["domain"]) == (True, True, "/", "")


def test_a_device_that_tries_many_names_is_slowed_and_no_other(served, monkeypatch):
    monkeypatch.setattr("casewise.api.clinic.sessions.FREE_TRIES_OF_A_DEVICE", 3)
    guesser, clinician = Tablet.of(served, own_address="127.0.0.2"), Tablet.of(served)
    assert [guesser.sign_in(name, "a guess") for name in ("a", "b", "c", "d")] == [401, 401, 401, 429]
    assert guesser.sign_in("Ben") == 429
    for _ in range(2):  # slips of one's own are forgiven
        assert [clinician.sign_in("Ben", "a slip"), clinician.sign_in("Ben", "a slip")] == [401, 401]
        assert clinician.sign_in("Ben") == 303
        clinician.post("/sign-out")


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--network", "127.0.0.1", "--user-header", "Remote-User"], "Anyone on the network could send"),
        (["--network", "127.0.0.1", "--cert", "a.pem"], "--network, --cert and --key together"),
        (["--cert", "a.pem", "--key", "a.key"], "--network, --cert and --key together"),
        (["--network", "127.0.0.1", "--cert", "a.pem", "--key", "a.key"], "Cannot read a.pem"),
        (["--network", "tablets"], "'tablets' is not an IPv4 address of this computer"),
        (["--network", "127.0.0.1", "--allow-host", "../up"], "is not a host name"),
        (["--network"], "is on no network"),
    ],
)
def test_what_cannot_be_served_safely_is_refused(staffed, flags, told, monkeypatch):
    monkeypatch.setattr(ifaddr, "get_adapters", list)
    result = run("serve", staffed.path, "--port", 0, *flags)
    assert (result.exit_code, told in result.stderr) == (2, True), result.stderr


def test_the_network_needs_users(casebook):
    result = run("serve", casebook.path, "--port", 0, "--network", "127.0.0.1")
    assert result.exit_code == 2
    assert re.search("no users.*`casewise users`", result.stderr)


def test_addresses_come_from_the_interfaces_and_only_private_ones_are_taken_unasked(monkeypatch):
    own = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.20", "eth0": "1.2.3.4"}
    own |= {"eth1": "169.254.3.3", "eth2": ("fe80::1", 0, 2), "unplugged": "10.0.0.9"}
    adapters = [ifaddr.Adapter(name, name, [ifaddr.IP(ip, 24, name)]) for name, ip in own.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    monkeypatch.setattr(addresses, "_is_usable", lambda address: address != "10.0.0.9")
    monkeypatch.setattr(socket, "socket", None)
    assert addresses.addresses_for(None) == ["192.168.1.20", "172.17.0.1"]
    addresses.require_address("1.2.3.4")
    adapters[:] = adapters[3:]
    with pytest.raises(ValueError, match=r"only addresses that the internet may reach: 1\.2\.3\.4"):
        addresses.require_address(None)


def test_a_running_server_follows_the_computers_address(staffed, monkeypatch):
    own = ["127.0.0.2"]
    monkeypatch.setattr(addresses, "own_addresses", lambda: [*own])
    monkeypatch.setattr(network, "CHECK_SECONDS", 0.02)
    with on_network(staffed, None) as served:
        before = Tablet.of(served, "127.0.0.2")
        assert before.sign_in("Ben") == 303
        with pytest.warns(CasewiseWarning, match="on no network"):
            own.clear()
            until(lambda: served.fault)
        own.append("127.0.0.3")
        until(lambda: len(served.told) == 2 and not served.fault)
        assert served.told == [f"https://127.0.0.{n}:{served.port}/" for n in (2, 3)]
        assert Tablet.of(served, "127.0.0.3").get("/sign-in").status == 200
        with pytest.raises(ssl.SSLCertVerificationError):
            Tablet(served.told[1], before.authority).get("/")
        with pytest.raises(ConnectionRefusedError):
            before.get("/")
        own[:] = ["127.0.0.2"]
        until(lambda: len(served.told) == 3)
        assert before.get("/cases").status == 200  # with the certificate that it trusted at first


def test_the_page_for_setting_up_a_tablet(served, new_tab):
    tab = new_tab(served.told[0], "Ada", width=360, ignore_https_errors=True)
    tab.follow("Admin")
    tab.follow("Tablets")
    fingerprint = tab.page.locator(".fingerprint").inner_text().split()
    assert ":".join(fingerprint) == served.certificates["127.0.0.1"].fingerprint
    assert tab.page.locator(".code:has(svg)").all_inner_texts() == [
        f"{served.told[0]}casewise.crt",
        *served.told,
    ]
    assert tab.page.get_by_role("button", name="Turn off").count() == 0
    assert (scrolls_sideways(tab.page), accessibility_faults(tab.page)) == (False, [])
