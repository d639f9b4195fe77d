"""The preview of a table, with each choice that it offers."""

import io
import re

import pandas as pd
import pytest

from tests.clinic import ids_in, new_cases
from tests.support import lesion_sheet
from tests.web.visitor import Visitor, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

EXPORT = pd.concat([lesion_sheet(0, 120), new_cases()], ignore_index=True)


def preview(visitor, table):
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    return visitor.post("/results", table=(io.BytesIO(content), "week.csv"))


def test_results_are_previewed_and_taken_only_as_they_were_shown(casebook):
    visitor = Visitor(casebook)
    numbers = [visitor.save(id) for id in ("N1", "N2", "N3")]
    shown = preview(visitor, b"lesion;histology\nn1;nevus\nN2;nevus\nN9;nevus\n")
    assert re.search("Will be confirmed: 2.*passed over: 1.* N9", words(shown))
    visitor.confirm(numbers[0], "nevus")
    changed = visitor.agree(shown, take="yes")
    assert (changed.status_code, len(ids_in(casebook))) == (409, 121)
    assert "Confirmed 1 consult" in words(visitor.agree(changed, take="yes"))
    assert casebook.record(numbers[1]).cells["veil"] == "absent"

    shown = preview(visitor, b"lesion,histology\nN3,nevus\nN3,melanoma\n")
    assert visitor.agree(shown, take="yes").status_code == 400
    assert "Confirmed 1 consult" in words(visitor.agree(shown, take="yes", without_conflicts="on"))


def test_the_labs_own_columns_are_picked_and_its_wordings_classed(casebook):
    visitor = Visitor(casebook)
    for id in ("N1", "N2", "N3", "N4"):
        visitor.save(id)
    table = b"Specimen,Report\nN1,LMM\nN2,Melanoma excluded\nN3,pending\nN4,AIMP\n"
    shown = preview(visitor, table)
    assert "Say which of its columns" in words(shown)
    columns = {"id_column": "Specimen", "outcome_column": "Report"}
    shown = visitor.agree(shown, **columns)
    assert "Take in" not in words(shown) and not re.search(
        r'value="(class|under|none)[^"]*" selected', shown.text
    )
    said = {"LMM": "class:melanoma", "Melanoma excluded": "under:nevus", "pending": "none", "AIMP": "later"}
    said = columns | {f"wording:{text}": choice for text, choice in said.items()}
    assert visitor.agree(shown, take="yes", **said).status_code == 409  # not before it has been seen
    assert "Confirmed 2 consults" in words(visitor.agree(visitor.agree(shown, **said), take="yes", **said))
    assert [casebook.find(f"N{n}").truth for n in range(1, 5)] == [
        "melanoma",
        "not melanoma",
        None,
        None,
    ]
    assert {own.text: own.under for own in casebook.outcomes()} == {
        **dict.fromkeys(["LMM", "melanoma", "nevus", "pending"]),
        "Melanoma excluded": "nevus",
    }


def test_an_export_shows_what_it_would_overwrite_and_takes_what_is_new(admin, staffed):
    ben, export = admin.colleague("Ben"), EXPORT.assign(ulcer="no").astype({"diameter": object})
    ben.save("N0", {"diameter": "33", "patient": export.patient[120]})
    export.loc[[5, 6, 122], "diameter"] = [77, 78, "7..5"]
    shown = preview(ben, export)
    for part in (
        "New in this table: the column ulcer",
        r"In conflict with the casebook: 1.* N2 .* diameter: '7\.\.5'",
        r"Changed since they were taken in: 2.* L0005 .* diameter: [\d.]+ → 77",
        rf"Will be confirmed: 1.* diameter: 33 → {export.diameter[120]}",
    ):
        assert re.search(part, words(shown))
    choices = {"take": "yes", "without_conflicts": "on"}
    assert ben.agree(shown, **choices, **{"changed:7": "overwrite"}).status_code == 403
    done = words(ben.agree(shown, **choices, leave_out=126))
    assert "Confirmed 1 consult. Added 2 new cases." in done and "until an admin refits" in done
    assert "Not corrected: 2 cases" in done
    assert ids_in(staffed)[120:] == ["N0", "N1", "N3"]

    done = words(admin.agree(preview(admin, export), **choices, **{"changed:7": "overwrite"}))
    assert "Added 1 new case. Updated 1 case." in done and "Refit now" in done
    assert [staffed.find(id).cells["diameter"] == new for id, new in [("L0005", "77"), ("L0006", "78")]] == [
        True,
        False,
    ]


def test_no_default_keeps_a_case_whose_class_has_changed(admin):
    export = EXPORT[:120].copy()
    export.loc[export.histology.eq("nevus").idxmax(), "histology"] = "melanoma"
    export.loc[119, "diameter"] = 77
    required = re.findall(r'name="changed:(\d+)"[^>]*?( required)?>', preview(admin, export).text)
    assert [bool(own) for _, own in required] == [True, False]


def test_only_an_admin_readmits(admin, staffed):
    staffed.add(new_cases())
    staffed.erase("N1", "N2")
    ben = admin.colleague("Ben")
    shown = preview(ben, EXPORT)
    assert "Held back, as they were erased: 2" in words(shown) and "nothing new" in words(shown)
    assert ben.agree(shown, readmit=123).status_code == 403
    assert "was erased" in words(ben.post("/save", {"veil": "present", "patient": "P"}, id="n1"))
    shown = admin.agree(preview(admin, EXPORT), readmit=123)
    assert "Added 1 new case" in words(admin.agree(shown, take="yes"))
    assert "Readmitted 1 erased record" in words(admin.post("/readmit", name="n2"))


def test_a_wrong_click_is_mended_by_taking_it_back_or_for_the_wording(admin, staffed):
    ben = admin.colleague("Ben")
    number = ben.save("N1")
    ben.confirm(number, "LMM", counts_as="class:not melanoma")
    ben.post(f"/reopen-{number}")
    assert "Chosen before" in words(ben.post(f"/confirm-{number}", outcome="LMM"))
    ben.confirm(number, "LMM", counts_as="under:nevus")
    assert re.search("LMM 1 not melanoma filed under nevus", words(admin.get("/outcomes")))
    asked = admin.post("/reclass", wording="LMM")
    assert "Changed 1 case" in words(admin.agree(asked, counts_as="class:melanoma"))
    assert staffed.record(number).truth == "melanoma"
    assert "Case reclassed" in words(ben.get(f"/record-{number}"))
