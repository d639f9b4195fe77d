"""The server itself, over TLS, with a toy application: slow clients, large ones and those that leave."""

import socket
import ssl
import tempfile
import tracemalloc
from contextlib import ExitStack, closing, suppress
from http.client import HTTPResponse
from itertools import repeat
from threading import Event

import pytest
from flask import Flask, Response, abort, request

from casewise.web.guards import MAX_REQUEST_BYTES, accepts, client_has_left, csrf, guard
from casewise.web.serving import listener
from casewise.web.serving.certificates import own_certificate
from tests.web.tablet import Tablet, trusting, until

MEGABYTE = 1 << 20


class Toy:
    def __init__(self, folder):
        self.working, self.left, self.closed = Event(), Event(), Event()
        self.sent, self.uploads, self.sockets = 0, 0, ExitStack()
        app = Flask(__name__)
        guard(app, folder, ())
        app.get("/", endpoint="home")(lambda: {"user": request.headers.get("Remote-User")})
        app.get("/name/<name>", endpoint="name")(lambda name: name)
        app.get("/slow")(self.slow)
        app.get("/endless")(self.endless)
        app.post("/upload", endpoint="upload")(csrf.exempt(accepts(8 * MEGABYTE)(lambda: self.upload())))
        self.certificate = own_certificate(folder / "unit.casewise", "127.0.0.1")
        self.listener = listener.Listener(app, "127.0.0.1", 0, self.certificate.context)
        self.tablet = Tablet(f"https://127.0.0.1:{self.listener.port}/", self.certificate.authority)

    def slow(self):
        self.working.set()
        until(client_has_left)
        self.left.set()
        return ""

    def endless(self):
        def pieces():
            try:
                while True:
                    self.sent += MEGABYTE
                    yield bytes(MEGABYTE)
            finally:
                self.closed.set()

        return Response(pieces())

    def upload(self):
        if "stranger" in request.args:
            abort(401)
        content = request.files["file"].read() if request.files else request.get_data()
        self.uploads += 1
        return content

    def connect(self, sent=b"", tls=True, own_address="127.0.0.1"):
        client = socket.create_connection(("127.0.0.1", self.listener.port), 30, (own_address, 0))
        if tls:
            client = trusting(self.certificate.authority).wrap_socket(client, server_hostname="127.0.0.1")
        self.sockets.enter_context(client).sendall(sent)
        return client


@pytest.fixture
def toy(tmp_path, capsys, caplog):
    toy = Toy(tmp_path)
    with closing(toy.listener), toy.sockets:
        yield toy
    assert (capsys.readouterr().err, caplog.get_records("call")) == ("", [])


def head(path, length=None, more=""):
    start = f"GET {path}" if length is None else f"POST {path}"
    return f"{start} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {length or 0}\r\n{more}\r\n".encode()


def reply_to(client):
    reply = HTTPResponse(client)
    reply.begin()
    return reply.status, reply.read()


def is_dropped(client):
    with suppress(ConnectionError, ssl.SSLError):
        while client.recv(MEGABYTE):
            pass
    return True  # or the socket's time limit has raised


STALLS = {
    "before the handshake": (b"", False),
    "in the handshake": (b"\x16\x03\x01\x02\x00\x01", False),
    "in the headers": (b"GET / HTTP/1.1\r\nHo", True),
    "in a small body": (head("/upload", 100) + b"x", True),
    "in a large body": (head("/upload", MEGABYTE) + b"x", True),
    "in the reply": (head("/endless"), True),
}


@pytest.mark.parametrize("stall", STALLS)
def test_more_stalled_clients_than_threads_hold_nobody_up_and_are_dropped_in_time(toy, stall, monkeypatch):
    monkeypatch.setattr(listener, "PATIENCE_SECONDS", 3600)  # so an answer cannot be owed to a time limit
    for _ in range(listener.THREADS + 4):
        toy.connect(*STALLS[stall])
    assert toy.tablet.get("/").status == 200
    assert len(toy.listener._peers) >= listener.THREADS + 4
    monkeypatch.setattr(listener, "PATIENCE_SECONDS", 0.1)
    until(lambda: not toy.listener._peers)


def test_a_device_with_too_many_connections_loses_its_own(toy, monkeypatch):
    monkeypatch.setattr(listener, "MOST_CONNECTIONS", 10)
    patient = toy.connect(head("/upload", 2) + b"o")
    crowd = [toy.connect(tls=False, own_address="127.0.0.2") for _ in range(40)]
    assert all(map(is_dropped, crowd[:30]))
    assert toy.tablet.get("/").status == 200
    patient.sendall(b"k")
    assert reply_to(patient) == (200, b"ok")


def test_work_outlasts_the_patience_and_ends_when_its_client_leaves(toy, monkeypatch):
    client = toy.connect(head("/slow"))
    assert toy.working.wait(30)
    monkeypatch.setattr(listener, "PATIENCE_SECONDS", 0)
    assert not toy.left.wait(0.5)
    client.close()
    assert toy.left.wait(30)


def test_a_long_reply_is_made_only_as_it_is_read(toy):
    client = toy.connect(head("/endless"))
    client.recv(1)
    assert not toy.closed.wait(0.5)
    assert toy.sent < 32 * MEGABYTE  # what the system's own buffers hold
    client.close()
    assert toy.closed.wait(30)


@pytest.mark.parametrize(("path", "length", "status"), [("", 1 << 40, 413), ("?stranger", MEGABYTE, 401)])
def test_an_unwanted_upload_is_refused_before_it_is_sent(toy, path, length, status):
    assert reply_to(toy.connect(head(f"/upload{path}", length)))[0] == status


@pytest.mark.parametrize("is_announced", [False, True])
@pytest.mark.parametrize(("path", "size", "status", "most"), [("", 64, 413, 24), ("?stranger", 8, 401, 4)])
def test_an_unwanted_upload_is_not_kept_and_its_sender_hears_why(toy, is_announced, path, size, status, most):
    pieces = repeat(bytes(MEGABYTE // 4), 4 * size)
    length = {"Content-Length": size * MEGABYTE} if is_announced else {}
    tracemalloc.start()
    try:
        assert toy.tablet.send("POST", f"/upload{path}", pieces, length).status == status
        assert tracemalloc.get_traced_memory()[1] < most * MEGABYTE
    finally:
        tracemalloc.stop()


def test_large_uploads_and_replies_are_whole_and_pass_through_no_file(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    content = bytes(range(256)) * 20_000
    assert toy.tablet.send("POST", "/upload", iter([content[:9], content[9:]])).content == content
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    kind = {"Content-Type": "multipart/form-data; boundary=b"}
    assert toy.tablet.send("POST", "/upload", start + content + b"\r\n--b--", kind).content == content
    assert toy.uploads == 2


def test_one_connection_carries_several_requests_whatever_became_of_the_last(toy):
    client, size = toy.connect(), 2 * MAX_REQUEST_BYTES
    for path, more, status in [("?stranger", "", 401), ("", "Expect: 100-continue\r\n", 200), ("", "", 200)]:
        client.sendall(head(f"/upload{path}", size, more))
        client.sendall(bytes(size))
        assert reply_to(client)[0] == status
    client.sendall(head("/name/Cl%C3%A9o%20+"))
    assert reply_to(client) == (200, "Cléo +".encode())


def test_a_header_with_an_underscore_cannot_pass_for_the_proxys(toy):
    assert toy.tablet.get("/", Remote_User="Ada").json == {"user": None}
    assert toy.tablet.get("/", **{"Remote-User": "Ben", "Remote_User": "Ada"}).json == {"user": "Ben"}


@pytest.mark.parametrize(
    "sent", [b"nonsense\r\n\r\n", head("/", "-5"), head("/", more="A: " + "a" * 100_000)], ids=len
)
def test_a_malformed_request_ends_its_connection_and_no_more(toy, sent):
    assert is_dropped(toy.connect(sent))
    assert toy.tablet.get("/").status == 200
