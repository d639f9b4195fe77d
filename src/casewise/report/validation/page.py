"""report.html: a first page for the clinician, and then the statistician's part."""

from casewise.report.document.blocks import Block, Document, Heading, Paragraph
from casewise.report.validation import accuracy, cases, models, photos, risks
from casewise.report.validation.first_page import first_page, missed_cases, warnings
from casewise.report.validation.methods import methods_paragraphs
from casewise.report.validation.view import View

# Each takes a View and yields blocks, or none. Tables and figures with a key go into the manuscript too.
SECTIONS = (
    accuracy.each_method,
    accuracy.comparators,
    risks.group_by_group,
    accuracy.kinds_of_case,
    photos.the_photos,
    risks.risks_and_use,
    cases.the_cases,
    cases.enough_cases,
    cases.split_by_split,
    models.what_was_learned,
)
KINDS = {
    "external": "External validation",
    "time": "Temporal validation",
    "centres": "Internal-external validation",
}


def analysis(view: View) -> list[Block]:
    return [block for section in SECTIONS for block in section(view)]


def report(view: View, analysed: list[Block]) -> Document:
    table, versions = view.results["table"], view.results["versions"]
    blocks = [
        *first_page(view),
        Heading("For the statistician", new_page=True),
        *warnings(view.validation.asides),
        *analysed,
        *missed_cases(view),
        Heading("Methods", key="methods"),
        *map(Paragraph, methods_paragraphs(view).values()),
        Paragraph(
            "manuscript.docx has these methods with their references, and names no patient. This report "
            "may: treat it as you treat the table. results.json holds more figures, for every method, and "
            f"predictions.csv each held-out answer. Checksum of {table['name']}: {table['checksum'][:16]}. "
            f"Versions: {', '.join(map(' '.join, versions.items()))}.",
            "note",
        ),
    ]
    subject = view.disease if view.positive else view.settings["study"]["outcome"]["column"]
    title = f"A second opinion on {subject}, tested on {table['name']}"
    return Document(title, blocks, KINDS.get(view.protocol, "Internal validation"))
