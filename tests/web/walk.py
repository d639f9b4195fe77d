"""A unit's working life on the clinic's pages, which shows every page in its main states.

A new page that only needs a link is found by `look_around`. For any other, add to a story here.
"""

import re
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from unittest.mock import patch
from urllib.parse import urljoin

from flask import request
from lxml import html
from markupsafe import escape
from pytest import MonkeyPatch
from werkzeug.datastructures import MultiDict

from casewise import Casebook
from casewise.casebook.revisions.fitting import Recipe
from casewise.errors import collected_notices
from casewise.validation.splits.plan import SplitPlan
from casewise.web import tablet_routes
from casewise.web.app import create_app
from casewise.web.serving.certificates import own_certificate
from casewise.web.serving.network import Network
from tests.clinic import photo_file
from tests.photos.made_up import made_up_encoder, picture
from tests.photos.units import in_this_process, quick_revisions, without_the_extra
from tests.support import lesion_sheet
from tests.web.pseudo import theirs
from tests.web.visitor import BLAND, PASSWORD, SUSPICIOUS, Visitor, hidden_in

HOST = "127.0.0.1"
# Whatever is in <angle brackets> is the unit's own.
STUDY = """\
table = "<lesions>.csv"
id = "<lesion>"
patient = "<patient>"
subgroups = ["<site>"]
outcome = { column = "<histology>", name = "<melanoma>", positive = ["<melanoma>*"] }
compare."<checklist>".rules = "rules.txt"

[findings]
"<streaks>" = { raises = ["<irregular>"] }
"<veil>" = { raises = ["<present>"] }
"<site>" = "symbol"
"<atypia>" = { kind = "order", values = ["<none>", "<mild>", "<severe>"] }
"<diameter>" = { kind = "number", unit = "<mm>" }
"<cell form>" = { kind = "set", separator = ";" }
"""
RULES = """\
2 points if <streaks> = <irregular>
2 points if <veil> = <present>
if score >= 3 then <melanoma>
otherwise "not <melanoma>"
"""


def _own(text):
    return re.sub(r"<([a-z ]+)>", lambda word: theirs(word[1]), text)


@dataclass(frozen=True)
class Page:
    status: int
    address: str
    markup: str
    is_whole: bool  # or a reply to a page's script


class Walker(Visitor):
    """Types in the unit's own letters, and keeps every page that it gets."""

    def __init__(self, casebook, language):
        self.pages, self.endpoints = [], set()
        app = create_app(casebook.path, visitor_is_owner=True)
        app.register_blueprint(tablet_routes.routes)
        network = Network(app, HOST, 8443, print)  # it is never started
        network.certificates = {HOST: own_certificate(casebook.path, HOST)}
        app.after_request(lambda response: self.endpoints.add(request.endpoint) or response)
        self.served, self._language = app.extensions["served"], language
        super().__init__(casebook, app=app)

    def reload(self):
        self.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = self._language
        super().reload()

    def _followed(self, response):
        if not response.location:
            asked, told = response.request, response.json if response.is_json else {}
            if response.mimetype == "text/html" or told.keys() & {"html", "error"}:
                notes = [told.get("error", ""), *(told.get("notes") or {}).values()]
                shown = "".join([told.get("html", ""), *(f"<p>{escape(note)}</p>" for note in notes)])
                self.pages.append(
                    Page(response.status_code, asked.full_path, shown if told else response.text, not told)
                )
            response.close()
        return super()._followed(response)

    def _rules(self, method):
        rules = self.app.url_map.iter_rules()
        return [rule for rule in rules if method in rule.methods and is_clinic_page(rule)]

    def _addresses(self, method, numbers):
        for rule in self._rules(method):
            for values in [{"number": n} for n in numbers] if rule.arguments == {"number"} else [{}]:
                if rule.arguments == values.keys():
                    yield rule.build(values)[1]

    def look_around(self, *numbers):
        """Get every route of the map, for each of these records, and follow one link of each other kind."""
        waiting = [*self._addresses("GET", numbers)]
        kinds = {*map(_kind, waiting)}
        for address in waiting:
            page = self.get(address)
            for link in (
                html.fromstring(page.text).xpath("//main//a/@href") if page.mimetype == "text/html" else ()
            ):
                link = urljoin("/", link)
                if link.startswith("/") and _kind(link) not in kinds:
                    kinds.add(_kind(link))
                    waiting.append(link)

    def send_blank_forms(self, number):
        """To every route of the map, which shows most of their refusals."""
        for address in self._addresses("POST", [number]):
            if address not in ("/sign-out", "/refit"):
                self.post(address)
        self.finish()

    def typed(self, cells):
        return {
            theirs(name): [*map(theirs, value)] if isinstance(value, list) else theirs(value)
            for name, value in cells.items()
        }

    def consult(self, id, cells, **fields):
        """Returns the record's number."""
        cells = self.typed({"patient": f"of {id}"} | cells)
        page = self.post("/save", cells, id=theirs(id), **fields)
        if "agreed" in (doubted := dict(re.findall(r'name="(agreed)" value="(\w+)"', page.text))):
            page = self.post("/save", cells, id=theirs(id), **fields | doubted)
        return int(page.request.path.rpartition("-")[2])

    def settle(self, number, outcome, **fields):
        asked = self.post(f"/confirm-{number}", new_outcome=theirs(outcome))
        return self.agree(asked, sure="yes", **fields)

    def upload(self, address, field, name, content):
        return self.post(address, **{field: (BytesIO(content), name)})

    def close(self):
        self.served.close()

    def finish(self, key="refit"):
        return self.served.runner.get(key) and self.served.runner.wait(key)


def is_clinic_page(rule):
    return not rule.rule.startswith("/api/") and rule.endpoint not in ("static", "theme")


def _kind(address):
    return re.sub(r"\d+|=[^&]*", "", address.partition("#")[0])


def distinct(pages):
    """The whole pages that have a kind of element, in a kind of place, that none before them had."""
    seen = set()
    for page in pages:
        if page.is_whole:
            main = html.fromstring(page.markup).find(".//main")
            places = {(*_name(own.getparent()), *_name(own)) for own in main.iter("*")}
            if places - seen:
                seen |= places
                yield page


def _name(element):
    return element.tag, element.get("class")


def _table(seed, n):
    sheet = lesion_sheet(seed, n).drop(columns="call")
    return sheet.map(lambda cell: theirs(cell) if isinstance(cell, str) else cell).rename(columns=theirs)


def _short_validations():
    return patch.object(Recipe, "plan", SplitPlan(folds=3, repeats=1, learning_curve=False))


def _as_their_account():
    """The audit trail names the account that made the casebook."""
    return patch("getpass.getuser", lambda: theirs("Ada"))


def _write_study(folder, table, more=""):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / _own("<lesions>.csv"), index=False)
    (folder / "rules.txt").write_text(_own(RULES), encoding="utf-8")
    (folder / "study.toml").write_text(more + _own(STUDY), encoding="utf-8")


def _created(folder):
    with collected_notices(), _as_their_account(), _short_validations():
        return Casebook.create(
            folder / "study.toml", folder / _own("<unit>.casewise"), sensitivity=0.85, jobs=1
        )


def form_casebook(form, folder):
    with _as_their_account():
        return Casebook.start(form, folder / f"{theirs(form)}.casewise")


def staff(walker):
    ada, ben, passwords = theirs("Ada"), theirs("Ben"), {"password": PASSWORD, "again": PASSWORD}
    walker.get("/first-admin")
    walker.post("/first-admin", name=ada, **passwords)
    walker.reload()
    for _ in range(2):
        walker.post("/add-user", name=ben, role="admin", **passwords)
    walker.post("/change-user", name=ben, role="clinician")
    walker.post("/add-token", name=theirs("Records"))
    walker.post("/password", old=PASSWORD, password=PASSWORD, again="")


def consults(walker):
    """Returns a missed cancer, a lesion with two visits, and a closed one."""
    melanoma = theirs("melanoma")
    odd = [
        {"diameter": "x"},
        BLAND | {"diameter": "300,5"},
        {"veil": "present"},
        BLAND | {"streaks": "irregular"},
    ]
    for cells in ({}, BLAND, SUSPICIOUS, *odd):
        for address in ("/answer", "/"):
            walker.post(address, walker.typed(cells))
    photo = walker.upload("/hold-photo", "photo", theirs("mole"), photo_file(1)).json["key"]
    walker.get(f"/unsaved-photo?key={photo}")
    missed = walker.consult("A1", BLAND, own_call=f"not {melanoma}", action="discharge", photo=photo)
    walker.settle(missed, "melanoma", basis="stable", months="3")
    walker.settle(missed, "melanoma", basis="histology")
    walker.post(f"/confirm-{missed}", outcome=theirs("nevus"))
    walker.post(f"/correct-{missed}", id=theirs("A1"), outcome=theirs("lentigo"))

    followed = walker.consult("B2", BLAND, action="follow up", note=theirs("See again"))
    walker.post("/save", walker.typed(SUSPICIOUS | {"patient": "of B2"}), id=theirs("B2"))
    walker.consult("B2", SUSPICIOUS, new_visit="yes", action="biopsy")
    walker.upload(f"/add-photos-{followed}", "photo", theirs("mole"), photo_file(2))
    walker.upload(f"/add-photos-{followed}", "photo", theirs("mole"), b"no picture")
    walker.post(f"/confirm-{followed}", new_outcome=theirs("nevos"))

    closed = walker.consult("C3", SUSPICIOUS, action="refer")
    walker.agree(walker.get(f"/close-{closed}"), reason=theirs("Moved away"))
    walker.agree(walker.get(f"/discard-{walker.consult('D4', BLAND)}"))
    return missed, followed, closed


def modes(walker):
    for mode, id in (("call first", "E5"), ("silent", "F6")):
        walker.post("/mode", mode=mode)
        walker.reload()
        walker.post("/answer", walker.typed(BLAND))
        number = walker.consult(id, SUSPICIOUS, own_call=theirs("melanoma"), action="discharge")
        walker.post(f"/plan-{number}", **hidden_in(walker.get(f"/record-{number}")), action="biopsy")
        walker.settle(number, "melanoma", basis="histology")
        for address in ("/consults", "/track-record", "/mode"):
            walker.get(address)
    walker.post("/mode", mode="live")
    walker.reload()


def searches(walker):
    for words in (
        "<melanoma>, <diameter> > 6.5, <irreg>",
        "<veil>",
        "<nothing> = 1",
        "<veil> = <x>",
        "<diameter> > 900",
    ):
        for address in ("/cases", "/rules"):
            walker.post(address, words=_own(words))
    for address in ("/consults", "/audit-trail"):
        walker.post(address, words=theirs("nothing"))
        walker.get(f"{address}?search=gone")


def tables(walker):
    """An export with an erased row, a changed one, a new wording, a new column and a bad cell."""
    walker.agree(walker.get("/erase-1"))
    walker.get("/erasing-1")
    walker.finish("erase-1")
    walker.get("/erasing-1")
    table, outcome = _table(0, 250)[:8].assign(**{theirs("remark"): 1}), theirs("histology")
    table.loc[1, outcome], table.loc[2, theirs("diameter")] = theirs("melanoma in situ"), 99.5
    table.loc[4:, theirs("lesion")] = [*map(theirs, ["B2", "N1", "N2", "N3"])]
    table.loc[4, theirs("patient")] = theirs("of B2")
    table.loc[5, outcome], table.loc[6, outcome] = theirs("lentigo"), ""
    name = _own("<export>.csv")
    for sent in (table.assign(**{theirs("diameter"): theirs("big")}), table.drop(columns=outcome), table):
        page = walker.upload("/results", "table", name, sent.to_csv(index=False).encode())
    answers = {
        f"wording:{theirs(text)}": f"class:{theirs('melanoma')}" for text in ("lentigo", "melanoma in situ")
    }
    walker.agree(walker.agree(page, **answers), **answers, take="yes", without_conflicts="on")
    walker.upload("/results", "table", name, b"")
    walker.post("/readmit", name=theirs("L0000"))
    walker.post("/reclass", wording=theirs("lentigo"))
    walker.post("/reclass", wording=theirs("lentigo"), counts_as="none")


def models(walker):
    """Returns the shared model."""
    walker.post("/make-shared", **hidden_in(walker.get("/share")), made_by=theirs("City Hospital"))
    walker.finish("share")
    walker.get("/share")
    shared = walker.client.get("/download-shared?file=model.json").data
    finding = {"name": theirs("ulcer"), "kind": "symbol", "values": _own("<absent>\n<present>")}
    for _ in range(2):
        walker.post("/add-finding", **finding)
        walker.post("/add-value", finding=theirs("site"), value=theirs("backs"))
    walker.post("/refit", prevalence="2,5")
    run = walker.finish()
    walker.get("/model")
    walker.post(f"/use-{run.result}")
    walker.post("/answer", walker.typed(BLAND))
    return shared


def borrowing(walker, shared):
    walker.upload("/borrow", "model", "model.json", b"{}")
    page = walker.upload("/borrow", "model", "model.json", shared)
    form = html.fromstring(page.text).xpath("//main//form")[0]
    walker.post(page.request.full_path, **MultiDict(form.form_values()).to_dict(flat=False), save="")
    walker.post(f"/use-{walker.finish().result}")
    walker.get("/borrowed")
    walker.post("/answer", walker.typed(BLAND))


def backups(walker):
    walker.post("/back-up")
    name = html.fromstring(walker.get("/backups").text).xpath("//tbody/tr/th | //table/tr/th")[0].text
    walker.upload("/upload-backup", "backup", name, b"no casebook")
    walker.post(f"/restore?file={name}")
    walker.finish("restore")
    walker.get("/restoring")


def strangers(walker):
    walker.post("/save", csrf_token="")
    walker.post("/back-up", csrf_token="")
    walker.post("/save", id="x" * 300_000)
    walker.get("/nowhere")
    walker.get("/sign-out")
    walker.post("/sign-out")
    walker.reload()
    walker._followed(walker.client.get("/pulse", headers={"Accept": "application/json"}))
    walker.sign_in(theirs("Ben"), "wrong")
    walker.sign_in(theirs("Ben"))
    walker.look_around()


def working_life(folder, language):
    """Of a validated model of 250 lesions, which are enough to be shared."""
    _write_study(folder, _table(0, 250))
    with closing(walker := Walker(_created(folder), language)):
        walker.look_around()
        staff(walker)
        numbers = consults(walker)
        modes(walker)
        searches(walker)
        walker.post("/back-up")
        walker.look_around(1, *numbers, 9999)
        tables(walker)
        with _short_validations(), patch.object(walker.served.runner, "start"):  # which puts it back
            in_this_process(walker.served.runner)
            borrowing(walker, models(walker))
        backups(walker)
        walker.send_blank_forms(numbers[-1])
        walker.get("/audit-trail")
        strangers(walker)
    return walker


def first_day(form, folder, language):
    """A casebook from a shipped form, whose words are ours."""
    with closing(walker := Walker(form_casebook(form, folder), language)):
        fields = walker.served.adviser().form.findings
        cells = {field.name: field.options[-1] if field.options else "50" for field in fields}
        for known in (1, len(cells)):
            walker.post("/", dict([*cells.items()][:known]))
        walker.post("/save", cells | {"patient": "1"}, id="1")
        walker.post("/save", cells | {"patient": "2"}, id="2")
        asked = walker.post("/confirm-1", outcome=next(iter(walker.served.wordings().menu)))
        walker.agree(asked, sure="yes", basis="histology")
        walker.look_around(1, 2)
    return walker


def with_photos(folder, language):
    """A casebook that learns from its photos, by a stand-in encoder."""
    table, folder = _table(1, 100), folder / "illustrated"
    table[theirs("photo")] = [f"{row}.jpg" for row in table.index]
    _write_study(folder, table, _own('image = "<photo>"\nphotos.learn = true\n'))
    for row, outcome in enumerate(table[theirs("histology")]):
        (folder / f"{row}.jpg").write_bytes(picture(row, outcome == theirs("melanoma"), signal=4))
    with MonkeyPatch.context() as patches:
        made_up_encoder(patches, folder / "encoder")
        quick_revisions(patches)
        with closing(walker := Walker(_created(folder), language)):
            in_this_process(walker.served.runner)
            for jpeg in (picture(1000, True, signal=4), picture(1001, False), photo_file(1)):
                key = walker.upload("/hold-photo", "photo", theirs("mole"), jpeg).json["key"]
                for choice in ({}, {"without_photo": "on"}):
                    walker.post("/", walker.typed(BLAND), photo=key, **choice)
            walker.post("/", walker.typed(BLAND), photo="lost")
            number = walker.consult("G7", BLAND, photo=key)
            walker.post("/photo-learning", do="look")
            walker.look_around(1, number)
            without_the_extra(patches)
            for address in ("/", "/photo-learning"):
                walker.get(address)
    return walker
