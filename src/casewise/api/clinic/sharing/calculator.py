"""A shared model as one page that works offline. It borrows the consult page's controls and styles."""

import base64
import hashlib
from dataclasses import replace

from markupsafe import Markup

from casewise.api.clinic.form import MOST_BUTTONS, TICK_ALL, Field
from casewise.api.clinic.words import page_names
from casewise.cases.findings import Finding
from casewise.cases.text import find, says_none
from casewise.diagnosis import wording
from casewise.diagnosis.names import Names
from casewise.methods.precedent.shared.document import SharedFile
from casewise.methods.precedent.shared.model import SharedModel
from casewise.notices import Notice, phrase
from casewise.output.languages import ENGLISH, Language
from casewise.output.pages import render, source_of
from casewise.reading.forms.words import form_text, help_of

TEMPLATES = "api/clinic/sharing/templates"
STYLES = ("output/templates/theme.css", "web/static/page.css", "web/static/consult.css")


def calculator(file: SharedFile, language: Language = ENGLISH) -> str:
    study, model = file.study, SharedModel.of(file)
    names = page_names(study)
    labels = {word: label for word, label in study.outcome.labels.items() if label != word}
    names = replace(names, outcomes={**names.outcomes, **labels})
    languages = dict.fromkeys((language, ENGLISH))
    shown = {
        "file": file,
        "names": names,
        "filled": {},
        "form": [_field(file, entry.finding(name), names) for name, entry in study.findings.items()],
        "positive": model.pos_label,
        "doubts": [*map(names.labelled, model.doubts_)],
        "aim": wording.aim(model.aim.asked, model.pos_label, names),
        "languages": languages,
        "scripts": TEMPLATES,
    }
    calls = {
        "with_other": _with_other,
        "form_text": form_text,
        "wording": wording,
        "Notice": Notice,
        "zip": zip,
    }
    page = f"{TEMPLATES}/calculator_page.html"
    style, script = "".join(map(source_of, (*STYLES, f"{TEMPLATES}/calculator.css"))), _script()
    return render(
        f"{TEMPLATES}/calculator.html",
        language,
        pages={own.code: Markup(render(page, own, **shown, **calls)) for own in languages},
        disease=wording.disease(model.pos_label, names),
        made_by=file.about.made_by,
        data=file.model_dump(mode="json"),
        style=Markup(style),
        script=Markup(script),
        hashes={"style": _hash(style), "script": _hash(script)},
    )


def _script() -> str:
    """The page's part is made a function, which runs again when the language changes."""
    words = source_of("web/static/words.js").replace("\nexport ", "\n")
    answer, page, start = (
        source_of(f"{TEMPLATES}/{name}") for name in ("answer.js", "calculator.js", "calculator_start.js")
    )
    return f"{answer}\nfunction startPage() {{\n{words}\n{page}return {{ update, readForm }};\n}}\n{start}"


def _field(file: SharedFile, finding: Finding, names: Names) -> Field:
    own, help_line = file.findings[finding.name], help_of(file.study, finding.name)
    if finding.kind == "number":
        return Field(
            finding, "number", hint=phrase("{low} – {high}", *own.ends) if own.ends else "", help=help_line
        )
    if finding.kind != "set":
        control = "radio" if len(finding.values) <= MOST_BUTTONS else "menu"
        return Field(finding, control, finding.values, help=help_line)  # type: ignore[arg-type]
    alone = [
        usual.value[0] for usual in own.usual if isinstance(usual.value, tuple) and len(usual.value) == 1
    ]
    none = next((word for word in alone if says_none(names.value(finding.name, word))), "")
    options = tuple(word for word in finding.values if word != none)
    return Field(finding, "checkbox", options, none_word=none, help=help_line)


def _with_other(field: Field, words: str) -> Field:
    """A last choice, for any value that the model does not name. The page has the words for it."""
    if field.finding.kind not in ("symbol", "set"):
        return field
    while find(words, field.finding.values):
        words = f"({words})"
    return replace(
        field, options=(*field.options, words), hint=TICK_ALL if field.control == "checkbox" else ""
    )


def _hash(text: str) -> str:
    """By which the content security policy lets this one script or style in, and no other."""
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
