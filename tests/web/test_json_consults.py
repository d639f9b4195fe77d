"""A record system that saves consults, reads them and posts their results."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from casewise.casebook.intake import confirming
from tests.clinic import consults_in, events_in, exported, within
from tests.web.visitor import BLAND, SUSPICIOUS, Visitor

ROUTES = ("consults", "consults/read", "consults/plan", "consults/result")
RECALL = (date.today() + timedelta(30)).isoformat()
CASE = {
    "id": "Lq1",
    "patient": "Pq1",
    "findings": BLAND,
    "action": "follow up",
    "recall": RECALL,
    "note": "<b>",
}


class System:
    def __init__(self, casebook, app=None, name="records", **rights):
        self.app = app or Visitor(casebook).app
        self.headers = {"Authorization": f"Bearer {casebook.accounts.add_token(name, **rights)}"}

    def version(self, id):
        return {"id": id, "version": self.post("consults/read", {"id": id})["version"]}

    def post(self, route, body, status=200, key=None):
        headers = self.headers | ({"Idempotency-Key": key} if key else {})
        response = self.app.test_client().post(f"/api/{route}", json=body, headers=headers)
        assert status in (None, response.status_code), response.text
        return response.json


@pytest.fixture
def system(casebook):
    return System(casebook)


def test_a_lesions_whole_path_with_every_request_sent_again(casebook, system, tmp_path):
    later = {"id": "Lq1", "visit": 2, "findings": SUSPICIOUS}
    requests = [
        ("consults", CASE),
        ("consults", later),
        ("consults/plan", {"id": "Lq1", "action": "biopsy"}),
        ("consults/result", {"id": "lq1", "outcome": "melanoma", "basis": "histology"}),
    ]
    replies = []
    for route, body in requests:
        body |= system.version("Lq1") if route == "consults/plan" else {}
        replies.append(system.post(route, body))
        before = casebook.path.read_bytes()
        assert system.post(route, body) == replies[-1]
        assert system.post("consults", CASE) == replies[0]
        assert casebook.path.read_bytes() == before
    assert replies[0] == system.post("diagnose", {"id": "Lq1", "findings": BLAND})
    assert replies[2]["due"]["what"] == "result"
    read = system.post("consults/read", {"id": "Lq1"})
    assert read == replies[-1]
    assert [read[key] for key in ("state", "truth", "basis", "patient")] == [
        "confirmed",
        "melanoma",
        "histology",
        "Pq1",
    ]
    visits = [(visit["action"], visit["recall"], visit["note"], visit["risk"]) for visit in read["visits"]]
    assert visits == [
        ("follow up", RECALL, "<b>", replies[0]["risk"]),
        ("biopsy", None, None, replies[1]["risk"]),
    ]
    assert len(exported(casebook, tmp_path)) == 2
    assert events_in(casebook)[0].user == "records (token)"
    system.post("consults/result", {"id": "Lq1", "outcome": "nevus"}, 409)


def test_another_body_under_the_same_id_is_a_conflict(casebook, system):
    system.post("consults", CASE)
    before, wider = casebook.path.read_bytes(), {"findings": BLAND | {"diameter": 4}}
    system.post("consults", CASE | {"findings": BLAND | {"diameter": 3.0}})
    for other in (wider, {"patient": "Pq2"}, {"patient": None}, {"note": "x"}, {"visit": 3}):
        assert "'Lq1'" in system.post("consults", CASE | other, 409)["error"]
    assert casebook.path.read_bytes() == before


def test_a_repeat_is_known_after_the_id_was_corrected_and_the_model_refitted(casebook, system):
    system.post("consults", CASE)
    casebook.correct("Lq1", {"lesion": "Lq2", "veil": "present"})
    casebook.refit(validate=False)
    system.post("consults", CASE)
    assert [len(record.history) for record in consults_in(casebook)] == [2]


def test_a_late_repeat_undoes_nothing_that_a_person_did(casebook, system):
    system.post("consults", CASE)
    plan, result = system.version("Lq1") | {"action": "discharge"}, {"id": "Lq1", "outcome": "nevus"}
    system.post("consults/plan", plan)
    system.post("consults/result", result)
    within(casebook, confirming.reopen, casebook.find("Lq1").number)
    casebook.plan("Lq1", action="biopsy")
    before = casebook.path.read_bytes()
    assert "was changed" in system.post("consults/plan", plan, 409)["error"]
    assert "taken back" in system.post("consults/result", result, 409)["error"]
    assert casebook.path.read_bytes() == before
    system.post("consults/result", result | {"outcome": "melanoma"})


def test_without_an_id_only_a_key_tells_a_repeat_from_another_patient(casebook, system):
    body, other = {"findings": BLAND}, System(casebook, system.app, "other")
    assert "Idempotency-Key" in system.post("consults", body, 400)["error"]
    sent = [(system, "1"), (system, "1"), (system, "2"), (other, "1")]
    ids = [sender.post("consults", body, key=key)["id"] for sender, key in sent]
    assert ids[0] == ids[1] and {*ids} == {record.id for record in consults_in(casebook)} and len({*ids}) == 3
    system.post("consults", {"findings": SUSPICIOUS}, 409, key="1")


@pytest.mark.parametrize("visit", [1, 2])
def test_requests_at_once_save_one_visit(casebook, system, visit):
    if visit == 2:
        system.post("consults", CASE)
    bodies = [CASE | {"visit": visit, "note": note} for note in "ab" * 4]
    with ThreadPoolExecutor(8) as pool:
        replies = [*pool.map(lambda body: system.post("consults", body, None), bodies)]
    (record,) = consults_in(casebook)
    assert len(record.history) == visit
    assert ["error" not in reply for reply in replies] == [
        body["note"] == record.plan.note for body in bodies
    ]


def test_only_a_token_that_keeps_consults_opens_them(casebook, staffed, admin):
    anyone, limited = Visitor(casebook), System(staffed, admin.app, keeps_consults=False)
    for route in ROUTES:
        for visitor in (admin, anyone):
            assert visitor.client.post(f"/api/{route}", json=CASE).status_code == 401
        limited.post(route, CASE, 403)
    limited.post("diagnose", {"findings": BLAND})
    assert consults_in(staffed) == consults_in(casebook) == []


REFUSED = [
    ("consults", {"action": "cut"}, 400, "no action 'cut'"),
    ("consults", {"recall": "soon"}, 400, "year-month-day"),
    ("consults", {"note": 5}, 400, "'note' is of another type"),
    ("consults", {"note": "\ud800"}, 400, "Send a JSON object"),
    ("consults", {"acton": "biopsy"}, 400, "Did you mean 'action'"),
    ("consults", {"visit": 10**30}, 400, "numbered from 1"),
    ("consults", {"visit": 2}, 400, "no earlier visit"),
    ("consults", {"findings": {}}, 400, "No finding"),
    ("consults", {"own_call": "maybe"}, 400, "own call"),
    ("consults/read", {}, 400, "Give the"),
    ("consults/read", {"id": "none"}, 404, "No consult"),
    ("consults/plan", {"id": "A", "action": "refer"}, 400, "version"),
    ("consults/plan", {"id": "A", "version": 1, "own_call": "melanoma", "note": "x"}, 400, "by itself"),
    ("consults/plan", {"id": "A", "version": 1, "own_call": "melanoma"}, 409, "too late"),
    ("consults/result", {"id": "A"}, 400, "Give the outcome"),
    ("consults/result", {"id": "A", "outcome": "see comment"}, 400, "Nobody has said"),
    ("consults/result", {"id": "A", "outcome": "melanoma", "months": 6}, 400, "stable follow-up"),
]


def test_names_what_is_wrong_and_changes_nothing(casebook, system):
    casebook.save_consult("A", BLAND)
    before = casebook.path.read_bytes()
    for route, body, status, message in REFUSED:
        assert message in system.post(route, CASE | body if route == "consults" else body, status)["error"]
    assert casebook.path.read_bytes() == before


def test_a_tables_case_cannot_be_read(casebook, system):
    system.post("consults/read", {"id": casebook.cohort().cases.table.ids[0]}, 404)


def test_an_erased_patient_is_held_back_also_from_a_repeat(casebook, system):
    system.post("consults", CASE)
    casebook.erase(patient="Pq1")
    for body in (CASE, CASE | {"id": "Lq2", "patient": "pq 001"}):
        assert "was erased" in system.post("consults", body, 400)["error"]
    system.post("consults/read", {"id": "Lq1"}, 404)


def test_silent_replies_are_the_same_whatever_the_answer(casebook, system):
    def replies(id, findings):
        saved = system.post("consults", {"id": id, "findings": findings, "own_call": "melanoma"})
        again = system.post("consults", {"id": id, "findings": findings, "own_call": "melanoma"})
        planned = system.post("consults/plan", system.version(id) | {"action": "biopsy"})
        confirmed = system.post("consults/result", {"id": id, "outcome": "nevus"})
        read = system.post("consults/read", {"id": id})
        for reply in (planned, confirmed, read):
            del reply["visits"][0]["cells"], reply["visits"][0]["saved"]
        return [reply | {"id": None, "version": None} for reply in (saved, again, planned, confirmed, read)]

    casebook.set_mode("silent")
    assert replies("A", BLAND) == replies("B", SUSPICIOUS)
    assert "'silent'" in system.post("diagnose", {"findings": BLAND}, 403)["error"]
    misspelt = system.post("consults", {"id": "C", "findings": {"veil": "presnt", "diameter": 3}})
    assert misspelt["status"] == "hidden" and "Did you mean 'present'" in misspelt["warnings"][0]
    casebook.set_mode("live")
    answers = [system.post("consults/read", {"id": id})["visits"][0]["answer"] for id in "AB"]
    assert answers == ["not melanoma", "melanoma"]


def test_call_first_answers_only_after_the_call(casebook, system):
    casebook.set_mode("call first")
    system.post("diagnose", {"findings": BLAND}, 403)
    assert system.post("consults", {"id": "A", "findings": SUSPICIOUS, "own_call": "melanoma"})["risk"] > 0.5
    assert system.post("consults", {"id": "B", "findings": SUSPICIOUS})["risk"] is None
    system.post("consults/plan", system.version("B") | {"decision": "melanoma"}, 409)
    system.post("consults/plan", system.version("B") | {"own_call": "not melanoma"})
    (visit,) = system.post("consults/plan", system.version("B") | {"decision": "melanoma"})["visits"]
    told = [visit[key] for key in ("first_call", "unaided", "answer", "decision")]
    assert told == ["not melanoma", True, "melanoma", "melanoma"]
