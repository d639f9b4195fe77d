import csv

import numpy as np

from casewise.output.spreadsheet import write_csv
from casewise.reading.tables import read_sheet

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", '="007"', "-"]


def test_formulas_stay_text_and_read_back(tmp_path):
    write_csv(tmp_path / "t.csv", ["=name", "n"], [[text, 1] for text in FORMULAS])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == [f"'{text}" for text in ["=name", *FORMULAS]]
    sheet = read_sheet(tmp_path / "t.csv", wanted=["=name", "n"])
    assert [*sheet["=name"].texts()] == [text.strip() for text in FORMULAS]


def test_numbers_are_written_as_numbers(tmp_path):
    write_csv(
        tmp_path / "t.csv", [*"abcdefg"], [[-1, np.int64(-2), np.float64(-0.1), "-3.5", "007", None, np.nan]]
    )
    assert (tmp_path / "t.csv").read_bytes() == b"a,b,c,d,e,f,g\r\n-1,-2,-0.1,-3.5,007,,\r\n"


def test_accents_bring_the_mark_that_excel_needs(tmp_path):
    write_csv(tmp_path / "t.csv", ["site"], [["épaule"]])
    assert (tmp_path / "t.csv").read_bytes() == "site\r\népaule\r\n".encode("utf-8-sig")
