"""A device on the network, played on loopback. It trusts one certificate, and no other."""

import json
import ssl
import time
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from http.cookies import SimpleCookie
from io import BytesIO
from types import SimpleNamespace
from urllib.parse import urlsplit

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from casewise.web.app import create_app
from casewise.web.serving.network import Network
from tests.clinic import photo_file
from tests.web.visitor import PASSWORD, SUSPICIOUS, hidden_in, words


def trusting(authority):
    context = ssl.create_default_context(cafile=authority)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def on_network(casebook, address="127.0.0.1", port=0, **settings):
    """Yields the `Network`, with its `app` and the addresses that it has `told` of."""
    app, told = create_app(casebook, on_network=True), []
    with (
        closing(app.extensions["served"]),
        closing(Network(app, address, port, told.append, **settings)) as net,
    ):
        net.start()
        net.app, net.told = app, told
        yield net


class Tablet:
    def __init__(self, address, authority, own_address="127.0.0.1"):
        self.address, self.authority, self.own_address = urlsplit(address), authority, own_address
        self.cookies, self.hidden = SimpleCookie(), {}

    @classmethod
    def of(cls, network, host="127.0.0.1", **settings):
        return cls(network.address_of(host), network.certificates[host].authority, **settings)

    def send(self, method, path, body=None, headers=()):
        cookies = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in self.cookies.items())
        connection = HTTPSConnection(
            self.address.netloc,
            timeout=60,
            source_address=(self.own_address, 0),
            context=trusting(self.authority),
        )
        with closing(connection):
            connection.request(method, path, body, {"Cookie": cookies, **dict(headers)})
            reply = connection.getresponse()
            content = reply.read()
        for cookie in reply.headers.get_all("Set-Cookie", ()):
            self.cookies.load(cookie)
        is_json = reply.headers.get_content_type() == "application/json"
        return SimpleNamespace(
            status=reply.status,
            headers=reply.headers,
            location=reply.headers["Location"],
            content=content,
            text=content.decode(errors="replace"),
            is_json=is_json,
            json=json.loads(content) if is_json else None,
        )

    def get(self, path, **headers):
        return self.send("GET", path, headers=headers)

    def post(self, path, cells=(), **fields):
        controls = {f"cell:{name}": value for name, value in dict(cells).items()}
        boundary, body = encode_multipart(MultiDict(self.hidden | controls | fields))
        return self.send("POST", path, body, {"Content-Type": f"multipart/form-data; boundary={boundary}"})

    def sign_in(self, name, password=PASSWORD):
        self.hidden = hidden_in(self.get("/sign-in"))
        reply = self.post("/sign-in", name=name, password=password)
        self.hidden = hidden_in(self.get("/"))
        return reply.status

    def consult(self, id):
        """With a photo that is larger than a stranger may send. Returns the record's number."""
        photo = FileStorage(BytesIO(photo_file(1, (800, 600), quality=95)), "lesion.jpg")
        key = self.post("/hold-photo", photo=photo).json["key"]
        assert "Suspicious of melanoma" in words(self.post("/answer", SUSPICIOUS, photo=key))
        saved = self.post("/save", SUSPICIOUS | {"patient": f"of {id}"}, id=id, photo=key)
        assert saved.status == 303, words(saved)
        return int(saved.location.removeprefix("record-"))
