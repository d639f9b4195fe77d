import mimetypes
import re
import socket
import warnings
from io import BytesIO

import pytest
from flask import request

from casewise.api.clinic.adviser import Adviser
from casewise.web.guards import MAX_REQUEST_BYTES
from tests.clinic import quick_casebook
from tests.support import STUDY, lesion_sheet, run
from tests.web.visitor import BLAND, Visitor, markup, words

PAGES = ("/", "/consults", "/cases", "/rules", "/track-record", "/record-1")


@pytest.mark.parametrize("address", [*PAGES, "/api/model", "/static/consult.js", "/nowhere"])
def test_answers_only_to_its_own_names(staffed, address):
    client = Visitor(staffed, hosts=["Casewise.Hospital.example"]).client
    refused = client.get(address, headers={"Host": "localhost.other.example"})
    assert (refused.status_code, refused.mimetype) == (400, "text/plain")
    for host in ("127.0.0.1:8000", "casewise.hospital.example"):
        assert client.get(address, headers={"Host": host}).status_code in (200, 303, 401, 404)


def test_every_write_needs_this_browsers_token(casebook):
    visitor = Visitor(casebook)
    number = visitor.save("waiting")
    before = casebook.path.read_bytes()
    for address in ("/save", f"/confirm-{number}", f"/discard-{number}"):
        for token in ("", "é", Visitor(casebook).hidden["csrf_token"]):
            response = visitor.post(address, BLAND, id="new", outcome="nevus", sure=1, csrf_token=token)
            assert response.status_code == 403
    assert casebook.path.read_bytes() == before


def test_a_large_request_is_refused(casebook):
    visitor, large = Visitor(casebook), "x" * MAX_REQUEST_BYTES
    assert visitor.post("/answer", {"veil": large}).status_code == 413
    assert visitor.client.post("/api/diagnose", json={"findings": {"veil": large}}).status_code == 413


def test_pages_link_only_to_fixed_relative_addresses_and_are_never_cached(casebook):
    visitor = Visitor(casebook)
    visitor.save("waiting")
    for response in (*map(visitor.client.get, PAGES), visitor.post("/", BLAND)):
        for address in re.findall(r'(?:href|src|action)="([^"]*)"', response.text):
            address = re.sub(r"^\./(?=\w)|(\?|&amp;)language=[a-z]{2}$", "", address)
            assert re.fullmatch(
                r"\./|[a-z.-]+(-\d+)?(\?page=\d|\?key=(&amp;small=1)?)?|static/[a-z.]+|#[\w-]+", address
            )
        assert all(
            re.search('method="(post|dialog)"', form) for form in re.findall(r"<form[^>]*>", response.text)
        )
        assert response.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_cell_text_stays_text(tmp_path):
    mark = "\"'><kbd>"
    table = lesion_sheet(0, 60).rename(columns={"veil": "<kbd>veil"})
    for column in ("lesion", "patient", "streaks", "call", "histology"):
        table[column] += mark
    table.to_csv(tmp_path / "lesions.csv", index=False)
    study = STUDY.replace("veil =", '"<kbd>veil" =').replace('name = "melanoma"', 'name = "<kbd>ill"')
    (tmp_path / "study.toml").write_text(study)
    with pytest.warns(match="comparator"):
        visitor = Visitor(quick_casebook(tmp_path / "study.toml", method="precedent"))
    cells = {"streaks": f"irregular{mark}", "<kbd>veil": "present", "site": mark, "patient": mark}
    responses = [
        visitor.post("/", cells, id=mark),
        visitor.post("/answer", {"diameter": mark}),
        visitor.post("/save", cells, id=mark, own_call="<kbd>ill"),
        visitor.post("/save", cells | {"veil": mark}, id=mark),
        visitor.post("/confirm-61", outcome=f"naevus{mark}"),
        visitor.get("/discard-61"),
        visitor.get("/edit-61"),
        visitor.confirm(61, f"nevus{mark}"),
        visitor.post("/cases", words=f"{mark} = 1"),
        *map(visitor.client.get, PAGES),
    ]
    for response in responses:
        assert "<kbd>" in words(response)
        assert "<kbd>" not in markup(response)


def test_neither_warnings_nor_failures_log_a_patient(casebook, monkeypatch, caplog):
    visitor, site = Visitor(casebook), "behind the left ear"
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        assert visitor.confirm(visitor.save("new", {"site": site}), "nevus").status_code == 200
    assert not warned

    monkeypatch.setattr(Adviser, "answer", lambda self, cells, *_: int(" ".join(cells.values())))
    response = visitor.post("/answer", {"site": site})
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert site not in caplog.text + response.text


def test_a_casebook_that_has_gone_gives_no_answer(casebook):
    visitor = Visitor(casebook)
    casebook.path.unlink()
    response = visitor.post("/answer", BLAND)
    assert response.status_code == 503
    assert "There is no casebook" in words(response)


def test_a_script_has_its_type_whatever_the_system_calls_it(casebook, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    assert Visitor(casebook).get("/static/page.js").mimetype == "text/javascript"


def test_an_upload_passes_through_no_temporary_file(casebook):
    with Visitor(casebook).app.test_request_context(
        method="POST", data={"photo": (BytesIO(bytes(600_000)), "a")}
    ):
        assert isinstance(request.files["photo"].stream, BytesIO)


def test_a_port_in_use_is_named(casebook):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", casebook.path, "--port", taken.getsockname()[1])
    assert result.exit_code == 2
    assert "Choose another --port" in result.stderr
