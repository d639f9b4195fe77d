"""What leaves with a shared model, and what stays behind, for the person who decides."""

from collections.abc import Iterator

from casewise.diagnosis import wording
from casewise.methods.core.aim import Aim
from casewise.methods.precedent.shared.document import About, SharedFigures
from casewise.notices import Notice
from casewise.reading.forms.words import form_words
from casewise.reading.study import Study
from casewise.sharing.form import LEAST_PATIENTS, PublicForm
from casewise.sharing.tabulation import ALL_COMBINED, MOST_TELLING


def what_leaves(about: About, study: Study, aim: Aim, figures: SharedFigures | None) -> Iterator[Notice]:
    yield Notice("Made by {maker!r}, on {day:date}.", about.made_by, about.made.isoformat())
    if about.population:
        yield Notice("Its patients: {population}", about.population)
    yield Notice(
        "The counts: {cases:,} cases of {patients:,} patients, and {positives:,} cases of {outcome}.",
        *(about.cases, about.patients, about.positives, study.outcome.positive_class),
    )
    yield Notice("{aim}", wording.aim(aim.asked, study.outcome.positive_class, form_words(study)))
    if figures is None:
        yield Notice("Its figures, from a cross-validation that is run first.")
    else:
        yield Notice(
            "Its cross-validated figures: it found {found:.0%}, and cleared {cleared:.0%} of the others.",
            *(figures.sensitivity.value, figures.specificity.value),
        )
    yield Notice(
        "For each set of known findings: rounded weights, a blurred threshold, and where cancers score."
    )
    outcome = study.outcome
    named = (*outcome.positive, *outcome.negative, *outcome.must_find, *outcome.serious, *outcome.classed)
    yield Notice("The outcomes: {outcomes:all}.", [*dict.fromkeys((*named, *outcome.labels.values()))])
    yield Notice("The form below, with its labels, lines of help, words for unknown, title and sources.")


def the_form(study: Study, public: PublicForm) -> Iterator[Notice]:
    for name, entry in study.findings.items():
        if name in public.spans:
            least, *_, most = public.spans[name]
            yield Notice("{finding}: a number, from about {least} to {most}.", name, least, most)
        else:
            yield Notice("{finding}: {values:all}.", name, entry.values)


def what_stays(public: PublicForm) -> Iterator[Notice]:
    yield Notice("Every patient's row, id, date and photo, and each number's least and greatest value.")
    for name, values in public.withheld.items():
        yield Notice(
            "Of {finding}, as fewer than {least} patients have each: {values!r}.",
            name,
            LEAST_PATIENTS,
            values,
        )
    if public.withheld_outcomes:
        yield Notice(
            "Diagnoses of fewer than {least} patients: {outcomes!r}.",
            LEAST_PATIENTS,
            public.withheld_outcomes,
        )
    if public.left_out:
        yield Notice(
            "Findings with no common value, which the shared model does without: {names!r}.", public.left_out
        )


def how_it_differs(public: PublicForm, is_refitted: bool) -> Iterator[Notice]:
    if is_refitted:
        yield Notice(
            "Your model also rests on a checklist, on other units' models or on photos, and those do not "
            "leave. What is shared is learned from the findings of your own cases alone and validated anew, "
            "so its answers may differ."
        )
    if (count := len(public.form["findings"])) > ALL_COMBINED:
        yield Notice(
            "{count} findings have too many combinations to list. On a partly filled form it may count only "
            "those among the {most} most telling, with a threshold to match, and then says so.",
            *(count, MOST_TELLING),
        )
    yield Notice("A value that it does not know counts as the most alarming one of that finding.")
    yield Notice("It shows no precedents, and names no other diagnosis.")
    yield Notice("A file that has left cannot be called back, not even when a patient is erased.")
