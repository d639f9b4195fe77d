"""What a spreadsheet shows, but a plain reading of its cells would miss."""

import openpyxl
import pytest
from odf import opendocument, table, text

from casewise import CasewiseWarning, check
from casewise.errors import collected_warnings
from casewise.reading.cohort import cohort_from
from casewise.reading.tables import read_sheet
from tests.reading.forms import saved, study_of, values, xls, xlsx

TICK = study_of('ulcer = { blank = "no" }')


def ods(path, rows):
    """A cell is text, or text and attributes; None is covered. A row may start with its attributes."""
    book = opendocument.OpenDocumentSpreadsheet()
    for name, content in (("Key", [["legend"]]), ("Cases", rows)):
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for cells in content:
            about, cells = (cells[0], cells[1:]) if isinstance(cells[0], dict) else ({}, cells)
            sheet.addElement(row := table.TableRow(**about))
            for cell in cells:
                word, more = cell if isinstance(cell, tuple) else (cell, {})
                row.addElement(
                    element := table.CoveredTableCell()
                    if cell is None
                    else table.TableCell(valuetype="string", **more)
                )
                if word:
                    element.addElement(text.P(text=word))
    book.save(path)
    return path


def test_an_ods_has_its_merged_hidden_and_error_cells_read(tmp_path):
    error = ("#DIV/0!", {"formula": "of:=1/0", "stringvalue": ""})
    rows = [
        [{"numberrowsrepeated": 2}, ""],
        ["who", "ulcer", "y"],
        [("P1", {"numberrowsspanned": 3}), "x", "a"],
        [{"numberrowsrepeated": 2}, None, "", "b"],
        [{"visibility": "filter"}, "P2", error, "b"],
    ]
    with collected_warnings() as warnings:
        cohort = cohort_from(TICK.model_copy(update={"patient": "who"}), ods(tmp_path / "t.ods", rows))
    assert cohort.cases.patients.tolist() == [0, 0, 0, 1]
    assert values(cohort.cases.table) == {"ulcer": ["x", "no", "no", None]}
    assert [(warning.place.line, warning.place.column) for warning in warnings] == [(7, None), (7, "ulcer")]


def test_an_error_is_unknown_in_a_tick_column_and_hidden_rows_are_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["#REF!"])
    sheet = book.create_sheet("Cases & more")
    for row in [["y", "ulcer"], ["a", "x"], ["b", "#N/A"], ["b", None], ["a", "=1+1"]]:
        sheet.append(row)
    for row in (3, 4, 9):
        sheet.row_dimensions[row].hidden = True
    book.save(tmp_path / "t.xlsx")
    with collected_warnings() as warnings:
        cohort = cohort_from(TICK, tmp_path / "t.xlsx")
    assert values(cohort.cases.table) == {"ulcer": ["x", None, "no", None]}
    assert "row 3: this row is hidden" in warnings[0] and "(2 hidden rows)" in warnings[0]
    assert "(cell B3): a formula gave '#N/A' in 2 cells" in warnings[1]


def test_a_tick_column_of_an_xls_is_warned_of(tmp_path):
    xls(tmp_path / "t.xls", [["ulcer", "y"], ["x", "a"], ["", "b"]])
    with pytest.warns(CasewiseWarning, match="error looks blank"):
        cohort_from(TICK, tmp_path / "t.xls")


CASES = [[row, row % 2, 4 + row, row % 3, 9 - row, "ab"[row % 2]] for row in range(1, 9)]
UPPER, LOWER = ["no", "Left", None, "Right", None, "y"], [None, "veil", "size", "ulcer", "size", None]


@pytest.mark.parametrize("merged", [[], ["B1:C1", "D1:E1"], ["A1:A2", "B1:C1", "D1:E1", "F1:F2"]])
@pytest.mark.parametrize("wanted", [[], ["y"], ["veil", "ulcer", "y"], ["Left size", "y"]])
def test_a_header_of_two_rows_gives_the_lower_names(tmp_path, merged, wanted):
    sheet = read_sheet(xlsx(tmp_path / "t.xlsx", [UPPER, LOWER, *CASES], merged=merged), wanted=wanted)
    assert (sheet.names, len(sheet)) == (("no", "veil", "Left size", "ulcer", "Right size", "y"), 8)


def test_a_study_of_the_upper_row_still_reads(tmp_path):
    path = xlsx(tmp_path / "t.xlsx", [UPPER, LOWER, *CASES])
    cohort = cohort_from(study_of('Left = "symbol"\n"column C" = "number"'), path)
    assert values(cohort.cases.table)["column C"] == [*range(5, 13)]


@pytest.mark.parametrize(
    "extra",
    [
        ["How large is it?;Was a veil seen?;Result of biopsy"],
        ["Größe;Schleier;Befund", ";".join(['"{""ImportId"":""Q""}"'] * 3)],
    ],
)
def test_a_surveys_extra_rows_are_passed_over_by_line(tmp_path, extra):
    lines = ["Q1;Q2;y", *extra, *(f"{row};{'no' if row % 3 else 'yes'};{'ab'[row % 2]}" for row in range(12))]
    with collected_warnings() as warnings:
        assert len(read_sheet(saved(tmp_path, "\n".join(lines)))) == 12
    assert [warning.place.line for warning in warnings] == [2, 3][: len(extra)]


def test_a_first_case_with_rare_values_is_kept(tmp_path):
    rows = ["not seen,left ear,b", *(f"no,{['back', 'face'][row % 2]},{'ab'[row % 2]}" for row in range(12))]
    assert len(read_sheet(saved(tmp_path, "\n".join(["veil,site,y", *rows])))) == 13


def test_a_legend_gives_one_warning_and_stray_cells_are_no_finding(tmp_path):
    rows = [["size", "y"], *([row + 0.5, "ab"[row % 2], *["ask", "odd"][: row < 2]] for row in range(40)), []]
    with collected_warnings() as warnings:
        audit = check(
            xlsx(tmp_path / "t.xlsx", [*rows, *([f"{code} = something"] for code in range(20))]), "y"
        )
    assert len(warnings) == 1 and "19 lines below it" in warnings[0]
    assert [*audit.study.findings] == ["size"]
