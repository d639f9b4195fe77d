import pandas as pd
import pytest

from tests.clinic import accounts
from tests.web.visitor import Visitor


def test_gives_what_diagnose_gives(casebook):
    findings = {"Veil": "present", "diameter": 7.125, "cell form": ["spindle", "dendritic"], "site": None}
    reply = Visitor(casebook).client.post("/api/diagnose", json={"id": "007", "findings": findings}).json
    table = pd.DataFrame([findings | {"lesion": "007", "streaks": None, "atypia": None}])
    assert reply.pop("revision")["figures"] == casebook.revisions()[0].figures
    assert [reply] == accounts(casebook.diagnose(table))


def test_describes_the_findings(casebook):
    model = Visitor(casebook).client.get("/api/model").json
    assert (model["positive"], model["revision"]["number"]) == ("melanoma", 1)
    assert model["findings"][3] == {"name": "atypia", "kind": "order", "values": ["none", "mild", "severe"]}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"findings": {"vail": "present"}}', "Did you mean 'veil'"),
        ('{"findings": {"veil": "present", "VEIL": "absent"}}', "given twice"),
        ('{"findings": {"diameter": "wide"}}', "not a number"),
        ('{"findings": {"diameter": 1e999}}', "not a number"),
        ('{"findings": {"veil": ["present"]}}', "only a set"),
        ('{"veil": "present"}', "Send a JSON object"),
        ("[]", "Send a JSON object"),
        ("{", "Send a JSON object"),
        pytest.param("[" * 50_000, "Send a JSON object", id="nested"),
    ],
)
def test_names_what_is_wrong(casebook, body, message):
    response = Visitor(casebook).client.post("/api/diagnose", data=body, content_type="application/json")
    assert response.status_code == 400
    assert message in response.json["error"]


def test_a_misspelt_value_is_never_read_silently(casebook):
    reply = Visitor(casebook).client.post("/api/diagnose", json={"findings": {"veil": "presnt"}}).json
    assert reply["answer"] is None
    assert "Did you mean 'present'" in reply["warnings"][0]
