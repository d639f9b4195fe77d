import pytest

from casewise import InputError
from casewise.cases.findings import Finding
from casewise.reading.cohort import cohort_from, read_new_cases
from casewise.reading.tables import read_sheet
from tests.reading.forms import saved, study_of, values
from tests.support import real_table

HEAD = """% it's a comment
@RELATION lesions
@attribute 'cell form' { flat, 'a, b', "50%"}
@Attribute size\tinteger [1,10]  % so is this
@attribute y{ill,well}
@DATA
"""


def test_reads_quotes_comments_ranges_and_sparse_rows(tmp_path):
    text = HEAD + "'a, b', 1.5, ill\n\n\"50%\",?,well % why\n{1 3, 2 well}\n'it\\'s',2,ill\n"
    sheet = read_sheet(saved(tmp_path, text, "t.txt"))
    assert sheet.names == ("cell form", "size", "y")
    assert [*sheet.rows()] == [
        ("a, b", "1.5", "ill"),
        ("50%", "?", "well"),
        ("flat", "3", "well"),
        ("it's", "2", "ill"),
    ]
    assert sheet.lines.tolist() == [7, 9, 10, 11]
    assert [finding.kind for finding in sheet.declared.values()] == ["symbol", "number", "symbol"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "flat,1,ill,extra\n", "line 7: it has 4 cells"),
        (HEAD + "'flat,1,ill\n", "line 7: a quote is never closed"),
        (HEAD + "{9 flat}\n", "line 7: cannot read '9 flat'"),
        (HEAD + "flat,1,ill,{2}\n", "line 7: cases cannot have weights"),
        (HEAD.replace("integer", "relational"), "line 4: cannot read"),
        (HEAD.replace("@DATA", ""), "no @data line"),
    ],
    ids=range(6),
)
def test_a_fault_names_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_sheet(saved(tmp_path, text, "t.arff"))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("breast-cancer", (286, 10)),
        ("breast-w", (699, 10)),
        ("dermatology", (366, 35)),
        ("hepatitis", (155, 20)),
        ("soybean", (683, 36)),
        ("vote", (435, 17)),
    ],
)
def test_reads_the_uci_tables(name, shape):
    sheet = read_sheet(real_table(f"arff/{name}.arff"))
    assert (len(sheet), len(sheet.names), sheet.faults) == (*shape, ())
    for name, declared in sheet.declared.items():
        assert set(sheet.read(Finding(name, declared.kind)).words) <= set(declared.values)


def test_values_that_differ_in_case_stay_apart_and_a_tab_may_stand_before_a_comma(tmp_path):
    text = "@relation t\n@attribute g {AA\t,Aa,aa}\n@attribute ion {Na,K}\n@attribute y {p,n}\n@data\n"
    path = saved(tmp_path, text + "AA\t,Na\t,p\nAa,K,n\naa\t?\tn\n", "t.arff")
    cohort = cohort_from(study_of('g = "symbol"\nion = "symbol"'), path, to_learn_from=True)
    read, names = values(cohort.cases.table), cohort.study.names
    assert [[names.value(name, value) for value in read[name]] for name in read] == [
        ["AA", "Aa", "aa"],
        ["Na", "K", "unknown"],
    ]
    assert values(read_new_cases(cohort.study, saved(tmp_path, "g,ion\nAA,Na\nAa,K\naa,NA\n"))) == read


def test_a_study_may_name_such_values_as_they_are_written(tmp_path):
    text = "@relation t\n@attribute g {AA,Aa,aa}\n@attribute y {Yes,yes,no,NA}\n@data\n"
    study = study_of('g = { kind = "order", values = ["Aa"] }', outcome='positive = "yes"')
    cohort = cohort_from(
        study, saved(tmp_path, text + "Aa,Yes\nAa,yes\nAa,no\nAa,NA\n", "t.arff"), to_learn_from=True
    )
    assert [cohort.cases.classes[code] for code in cohort.cases.outcomes] == ["y", "y", "not y"]
