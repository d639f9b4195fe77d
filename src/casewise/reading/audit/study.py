"""Auditing a table again, as its study reads it."""

from dataclasses import replace

from casewise.cases.text import spelling_key
from casewise.reading.audit.columns import Judge
from casewise.reading.audit.doubts import doubts
from casewise.reading.audit.kinds import SEVERAL_CODES, holds_several_codes
from casewise.reading.audit.result import Audit, ColumnAudit, class_counts, column_warnings, counted_as
from casewise.reading.cohort import Cohort
from casewise.reading.screening.profile import profiles_of


def audit_study(cohort: Cohort) -> Audit:
    study, cases = cohort.study, cohort.cases
    judge = Judge(cohort.sheet.take(cohort.rows - 1), cases.outcomes, cases.classes, study.unknown)
    entries = {spelling_key(name): entry for name, entry in study.findings.items()}
    named = [
        *((name, "subgroup") for name in study.subgroups),
        *((entry.column, "comparator") for entry in study.compare.values()),
        *[(study.date, "date"), (study.centre, "centre"), (study.image, "image")],
        *[(study.patient, "patient"), (study.id, "id"), (study.outcome.column, "outcome")],
    ]
    uses = {spelling_key(name): use for name, use in named if name}
    rulings, columns = [], []
    for profile in profiles_of(judge.sheet, study.unknown):
        key = spelling_key(profile.name)
        if key in entries:
            ruling = judge.ruling(profile.without(entries[key].unknown), entries[key])
            if entries[key].kind in ("number", "order") and holds_several_codes(profile):
                ruling = replace(ruling, warning=SEVERAL_CODES)
            rulings.append(replace(ruling, warning=ruling.warning or ruling.left_out))
            columns.append(ColumnAudit.of(rulings[-1], ruling.entry.kind))
        else:
            columns.append(ColumnAudit.for_use(profile, uses.get(key, "left out")))
    warnings = (*column_warnings(rulings, "should be removed from [findings]"), *doubts(cohort))
    return Audit(
        len(cohort.sheet),
        tuple(columns),
        (*cohort.notes, *counted_as(cohort)),
        warnings,
        class_counts(cohort),
        study=study,
    )
