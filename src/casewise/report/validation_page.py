"""report.html, from the results alone."""

from collections.abc import Mapping
from typing import Any

from casewise.output.pages import render
from casewise.report import formats, plots
from casewise.report.methods_paragraph import methods_paragraph
from casewise.report.opening import opening
from casewise.validation.comparisons import is_clear


def validation_page(results: Mapping[str, Any]) -> str:
    lead_name, lead = next(iter(results["methods"].items()))
    return render(
        "report/templates/validation.html",
        **results,
        lead_name=lead_name,
        lead=lead,
        positive=results["cohort"]["positive"],
        resampled=results["settings"]["protocol"] != "external",
        opening=opening(results),
        methods_paragraph=methods_paragraph(results),
        formats=formats,
        plots=plots,
        is_clear=is_clear,
    )
