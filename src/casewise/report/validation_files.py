"""The three files of a validation."""

import json
from pathlib import Path

from casewise.output.files import staged
from casewise.output.spreadsheet import write_csv
from casewise.report.validation_page import validation_page
from casewise.validation.run import Validation


def write_validation(validation: Validation, folder: Path) -> None:
    results = json.dumps(validation.results, indent=1, ensure_ascii=False, allow_nan=False)
    page = validation_page(validation.results)
    with staged(folder) as scratch:
        write_csv(scratch / "predictions.csv", validation.record.header(), validation.record.lines())
        (scratch / "results.json").write_text(results + "\n", encoding="utf-8")
        (scratch / "report.html").write_text(page, encoding="utf-8")
