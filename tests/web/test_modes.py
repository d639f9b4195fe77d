"""Live, call first and silent, as the server enforces them."""

import io
import re
import shutil
import zipfile

import pytest

from casewise import Casebook
from tests.web.visitor import BLAND, SUSPICIOUS, Visitor, hidden_in, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

# The diameter alone turns the answer on these findings.
FINDINGS = {"streaks": "absent", "veil": "absent", "atypia": "mild", "site": "back", "patient": "P"}
SMALL, LARGE = "3.125", "12.875"
INCIDENTAL = re.compile(
    r"""(?x)
    (?<=token"\ value=")[^"]+ | (?<=token=")[^"]+ | (?<="token":")[^"]+ | (?<=data-storage=")[^"]+
    | \b[0-9a-f]{32}\b                         # the key of a search or an upload
    | (?<="seen"\ value=")[0-9a-f]{6,8}        # a preview's checksum of its cells
    | \d\d:\d\d(:\d\d(\.\d+)?)? | (?<=\d{4}-\d\d-\d\d)[-_]\d+   # times, also in a backup's name
    """
)


def content(response):
    if not zipfile.is_zipfile(file := io.BytesIO(response.data)):
        return response.data.decode(errors="replace")
    with zipfile.ZipFile(file) as archive:
        return "\n".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def every_reply(original, folder, mode, diameter):
    """What an admin gets from every route, in a casebook whose consults all have this diameter."""
    folder.mkdir(parents=True)
    casebook = Casebook(shutil.copy(original.path, folder))
    casebook.set_mode(mode)
    visitor, cells = Visitor(casebook, visitor_is_owner=True), FINDINGS | {"diameter": diameter}
    call = {"own_call": "melanoma"} if mode == "silent" else {}  # in call first, a call would show the answer
    replies = {"saved": visitor.post("/save", cells, id="A", action="follow up", note="seen", **call)}
    first = casebook.find("A").number
    for name, page in {"new": "/", "edit": f"/edit-{first}", "visit": f"/visit-{first}"}.items():
        form = hidden_in(visitor.get(page))
        for address in ("/", "/answer"):
            replies[name + address] = visitor.post(address, cells, **form)
            replies[name + address + " as if live"] = visitor.post(address, cells, **form | {"mode": "live"})
    replies["taken"] = visitor.post("/save", cells, id="A")
    replies["visited"] = visitor.post("/save", cells, id="A", new_visit="yes", action="biopsy")
    numbers = [first, visitor.save("B", cells, action="discharge"), visitor.save("C", cells)]
    casebook.close("C", "moved")
    replies["confirming"] = visitor.post(f"/confirm-{first}", outcome="melanoma")
    replies["searched"] = visitor.post("/consults", words="P")
    table = io.BytesIO(b"lesion,histology\nA,melanoma\n"), "results.csv"
    replies["results"] = visitor.post("/results", table=table)
    if mode == "silent":
        replies["confirmed"] = visitor.confirm(numbers[1], "melanoma")
    replies["api"] = visitor.client.post("/api/diagnose", json={"findings": {"diameter": diameter}})
    replies["export"] = visitor.post("/export")
    visitor.post("/back-up")
    backup = re.search(r'href="(download-backup[^"]*)"', visitor.get("/backups").text)[1]
    replies["backup"] = visitor.get("/" + backup)
    for rule in visitor.app.url_map.iter_rules():
        if "GET" in rule.methods and rule.endpoint != "static":
            for address in {re.sub("<.*>", str(number), rule.rule) for number in numbers}:
                replies[address] = visitor.get(address)
    visitor.app.extensions["served"].close()
    assert all(reply.status_code < 500 for reply in replies.values())
    texts = {name: content(reply).replace(str(folder), "") for name, reply in replies.items()}
    neutral = {name: INCIDENTAL.sub("", text).replace(diameter, "SIZE") for name, text in texts.items()}
    return casebook.find("A").seen.answer, neutral


@pytest.mark.parametrize("mode", ["silent", "call first"])
def test_no_reply_tells_two_opposite_hidden_answers_apart(original, tmp_path, mode):
    (low, replies), (high, others) = (every_reply(original, tmp_path / d, mode, d) for d in (SMALL, LARGE))
    assert (low, high) == ("not melanoma", "melanoma")
    for name, reply in replies.items():
        assert reply.splitlines() == others[name].splitlines(), name


def test_only_an_admin_chooses_the_mode_and_an_open_page_follows(admin, staffed):
    ben = admin.colleague("Ben")
    model = ben.get("/pulse").json["model"]
    assert f'data-model="{model}"' in ben.get("/").text
    assert ben.post("/mode", mode="silent").status_code == 403
    assert admin.post("/mode", mode="loud").status_code == 400 and staffed.mode == "live"
    admin.post("/mode", mode="silent")
    assert ben.get("/pulse").json["model"] != model
    assert ben.post("/answer", BLAND).json == {"reload": True}
    number = ben.save("A", own_call="melanoma")
    assert not staffed.record(number).visit.unaided  # his page still showed the answer
    admin.post("/mode", mode="live")
    assert "Low suspicion of melanoma" in words(ben.get(f"/record-{number}"))


def test_a_slip_is_still_told_while_answers_are_hidden(casebook):
    casebook.set_mode("silent")
    visitor = Visitor(casebook)
    assert "diameter is -3" in visitor.post("/answer", {"diameter": "-3"}).json["notes"]["diameter"]
    assert "No answer" in visitor.answer({"diameter": "wide"})


def test_in_call_first_the_answer_follows_a_call_that_cannot_be_redone(casebook):
    casebook.set_mode("call first")
    visitor, cells = Visitor(casebook), SUSPICIOUS | {"patient": "P"}
    assert "Your call first" in words(visitor.post("/answer", cells, own_call="melanoma"))
    shown = visitor.post("/save", cells, id="A", own_call="not melanoma", action="discharge")
    number = casebook.find("A").number
    assert shown.request.path == f"/decide-{number}"
    assert re.search("Own call: Low suspicion.*Suspicious of melanoma Risk.*Closest past cases", words(shown))

    editing = hidden_in(visitor.get(f"/edit-{number}"))
    assert "Your call first" in words(
        visitor.post("/answer", BLAND, **editing)
    )  # no way to try other findings
    assert "too late" in words(visitor.post(f"/call-{number}", own_call="melanoma", seen=editing["seen"]))
    visitor.post(f"/plan-{number}", action="biopsy", decision="melanoma", seen=editing["seen"])
    editing = hidden_in(visitor.get(f"/edit-{number}"))
    visitor.post("/save", cells, id="A", own_call="melanoma", action="biopsy", **editing)
    visit = casebook.record(number).visit
    assert (visit.unaided, visit.first_call, visit.first_action) == (True, "not melanoma", "discharge")
    assert (visit.plan.action, visit.plan.decision) == ("biopsy", "melanoma")


def test_in_call_first_a_consult_can_be_saved_by_one_and_called_by_another(admin, staffed):
    staffed.set_mode("call first")
    ben, cleo = admin.colleague("Ben"), admin.colleague("Cléo")
    number = ben.save("A", SUSPICIOUS)
    page = cleo.get(f"/decide-{number}")
    assert "Make your own call to see the answer" in words(page)
    shown = cleo.post(f"/call-{number}", own_call="not melanoma", seen=hidden_in(page)["seen"])
    assert "Suspicious of melanoma Risk" in words(shown)
    assert staffed.record(number).visit.first_calls == {"Cléo": "not melanoma"}
    assert "Risk" not in words(cleo.get(f"/visit-{number}"))  # nor may the last answer aid the next call
