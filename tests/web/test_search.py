import re

import pytest

from casewise.api.clinic.search import find_cases, find_rules
from casewise.diagnosis.names import AS_WRITTEN, Names
from casewise.reading.cohort import load_cohort
from casewise.rules.conditions import Condition
from tests.support import lesion_sheet, write_study
from tests.web.visitor import Visitor, words


@pytest.mark.parametrize(
    ("typed", "query"),
    [
        ("l0007", "lesion == 'L0007'"),
        ("lesion = l0007", "lesion == 'L0007'"),
        ("regular", "streaks == 'regular'"),
        ("Veil = present, lower limb", "veil == 'present' and site == 'lower limb'"),
        ('veil=present and site = "lower limb"', "veil == 'present' and site == 'lower limb'"),
        ("melanoma", "histology == 'melanoma'"),
        ("not melanoma", "histology == 'nevus'"),
        ("histology = not melanoma", "histology == 'nevus'"),
        ("histology != nevus", "histology == 'melanoma'"),
        ("diameter > 6", "diameter > 6"),
        ("diameter>6,5", "diameter > 6.5"),
        ("4 < diameter <= 6.2", "4 < diameter <= 6.2"),
        ("atypia >= mild", "atypia in ('mild', 'severe')"),
        ("site in (back,lower limb)", "site in ('back', 'lower limb')"),
        ("site is not back", "site in ('face', 'lower limb')"),
        ("call = excise", "call == 'excise'"),
        ("cell_form = spindle", "`cell form`.str.contains('spindle', na=False)"),
        ("cell form lacks spindle", "~`cell form`.str.contains('spindle', na=True)"),
        ("cell form = spindle;dendritic", "`cell form` == 'dendritic;spindle'"),
        ("cell form = {spindle, dendritic}", "`cell form` == 'dendritic;spindle'"),
        ("cell form = {spindle}", "`cell form` == 'spindle'"),
        (
            "If veil is present and diameter is over 6 then melanoma",
            "veil == 'present' and diameter > 6 and histology == 'melanoma'",
        ),
        ("site is back, face or lower limb, veil is present", "site.notna() and veil == 'present'"),
    ],
)
def test_finds_the_cases_that_pandas_finds(original, typed, query):
    cohort = original.cohort()
    found = find_cases(cohort, AS_WRITTEN, typed)
    assert found.refusal is None
    assert [*cohort.cases.table.ids[found.positions]] == [*lesion_sheet(0, 120).query(query).lesion] != []


@pytest.mark.parametrize(
    ("typed", "refusal"),
    [
        ("veil = presnt", "Did you mean 'present'"),
        ("vail = present", "Did you mean 'veil'"),
        ("veil", "Say which value"),
        ("veil =", "Give a value"),
        ("veil > absent", "no order"),
        ("diameter > wide", "is a number"),
        ("not irregular", "not understood"),
        ("back or face", "not understood"),
        ("site = back or face", "not a value"),
        ("%' (", "No case has"),
        ("a," * 21, "at most 20"),
    ],
)
def test_refuses_what_it_does_not_understand(original, typed, refusal):
    assert refusal in str(find_cases(original.cohort(), AS_WRITTEN, typed).refusal)


@pytest.mark.parametrize(
    "parts",
    [
        *(("diameter", sign, 6.0) for sign in ("<", "<=", ">", ">=", "!=")),
        ("diameter", "between", (4.0, 6.5)),
        ("atypia", ">=", "mild"),
        ("veil", "=", "absent"),
        ("veil", "!=", "absent"),
        ("site", "in", ("back", "face")),
        ("site", "in", ("back", "face", "lower limb")),
        ("site", "not in", ("back", "lower limb")),
        ("cell form", "has", "spindle"),
        ("cell form", "lacks", "spindle"),
        ("cell form", "=", ("spindle",)),
        ("cell form", "=", ("dendritic", "spindle")),
        ("cell form", "!=", ()),
    ],
)
def test_a_condition_in_the_pages_words_finds_the_cases_that_meet_it(original, parts):
    labels = {"veil": {"absent": "not seen"}, "site": {"face": "head or neck"}}
    names = Names({"veil": "Veil that is blue"}, labels, {"diameter": "mm"})
    cohort, condition = original.cohort(), Condition(*parts)
    found = find_cases(cohort, names, names.condition(condition))
    assert (found.refusal, [*map(str, found.readings)]) == (None, [str(names.condition(condition))])
    assert found.positions.tolist() == condition.holds(cohort.cases.table).nonzero()[0].tolist() != []


def test_a_class_in_a_list_of_diagnoses_means_all_of_its_diagnoses(tmp_path):
    table = lesion_sheet(0, 120)
    table.loc[:29, "histology"] = ["melanoma in situ", "clark nevus", "blue nevus"] * 10
    study = write_study(tmp_path, n=120)
    study.write_text(
        re.sub(r"positive = .*\n(negative = .*\n)?", 'positive = ["melanoma*"]\n', study.read_text(), count=1)
    )
    cohort, wanted = load_cohort(study, table), table["histology"].str.contains("melanoma|clark").sum()
    for typed, count in [
        ("histology in (melanoma, clark nevus)", wanted),
        ("histology is melanoma or clark nevus", wanted),
        ("histology not in (melanoma, clark nevus)", 120 - wanted),
    ]:
        assert len(find_cases(cohort, AS_WRITTEN, typed).positions) == count


def test_rules_are_found_by_what_they_ask_however_it_is_typed(original):
    models = original.in_use().models
    found = [
        {*find_rules(models.rules, models.cases, AS_WRITTEN, typed).positions}
        for typed in ("streaks=irregular", "Streaks = irregular", "streaks is irregular")
    ]
    texts = [str(rule) for rule in models.rules]
    assert (
        found[0]
        == found[1]
        == found[2]
        >= {at for at, t in enumerate(texts) if "streaks = irregular" in t}
        != set()
    )
    assert not any("streaks = absent" in texts[at] or "streaks" not in texts[at] for at in found[0])


def test_a_search_has_an_address_without_its_words_that_only_its_user_can_open(admin):
    found = admin.post("/cases", words="L0007")
    assert "L0007" not in found.request.url
    assert "1 case found" in words(admin.get(found.request.full_path))
    assert "no longer kept" in words(admin.colleague("Ben").get(found.request.full_path))


def test_a_search_keeps_its_words_from_page_to_page(original):
    visitor = Visitor(original)
    first = visitor.post("/cases", words="not melanoma")
    second = visitor.get(first.request.full_path + "&page=2")
    assert {*re.findall(r"L\d{4}", first.text + second.text)} == {
        *lesion_sheet(0, 120).query("histology == 'nevus'").lesion
    }


def test_the_rules_counts_can_be_recounted(original):
    visitor, table = Visitor(original), lesion_sheet(0, 120)
    found = visitor.post("/rules", words="veil = present").text
    rows = re.findall(
        r"(?s)<ul class=.chips.>(.*?)</ul>.*?</svg>(\w+).*?<b>(\d+) of (\d+)</b>", found.partition("<h1>")[2]
    )
    assert all("veil is present" in row[0] for row in rows)
    symbolic = [row for row in rows if not re.search("diameter|cell form|is not|is at|is under| or ", row[0])]
    assert symbolic
    for conditions, verdict, hits, total in symbolic:
        met = table.query(
            " and ".join(f"{a} == '{b}'" for a, b in re.findall(r"<li>(\w+) is (.*?)<", conditions))
        )
        assert (int(hits), int(total)) == (
            ((met.histology == "melanoma") == (verdict == "Suspicious")).sum(),
            len(met),
        )
    assert "2 points if streaks" in found


def test_a_checklist_is_listed_in_the_words_of_the_pages(original):
    assert (
        "streaks is irregular 2 points veil is present 2 points diameter is at least 7 1 point "
        "Score is at least 3 Suspicious of melanoma Otherwise Low suspicion of melanoma"
    ) in words(Visitor(original).get("/rules"))
