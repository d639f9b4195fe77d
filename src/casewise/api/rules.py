"""`casewise.find_rules` and `casewise.score_rules`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from sklearn.base import clone

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.text import find, suggestion
from casewise.errors import InputError, collected_notices, warn
from casewise.methods.core.aim import Aim
from casewise.methods.core.base import Learner
from casewise.methods.discovery.card.classifier import PointsClassifier
from casewise.methods.discovery.card.survey import survey
from casewise.methods.discovery.compact import CompactTheoryClassifier
from casewise.methods.discovery.stability import stability
from casewise.methods.discovery.structure import without_redundant
from casewise.methods.discovery.theory import LazyTheoryClassifier
from casewise.methods.registry import require_positive, study_method
from casewise.notices import Notice, Setting, together
from casewise.output.files import require_writable
from casewise.reading.cohort import Cohort, Table, cohort_from, load_cohort, own_sheet
from casewise.reading.study_files import AnyStudy, OpenStudy, StudyFiles, open_study
from casewise.report.rules import files
from casewise.report.rules.card import edition
from casewise.report.rules.listing import Listing, list_rules, origin_mark
from casewise.report.rules.results import FoundCard, FoundRules, ScoredRules, findings_in
from casewise.rules.rule_book import RuleBook
from casewise.rules.rule_file import parse_rules
from casewise.validation.cautions import in_brief
from casewise.validation.external import in_classes_of
from casewise.validation.record import RunRecord
from casewise.validation.run import Progress, cross_validate
from casewise.validation.splits.plan import MANY_CASES, SplitPlan

PAPERS_SPLITS = 70
SPLITS_OF_MANY_CASES = 5  # with that many, the splits hardly differ

_Kind = TypeVar("_Kind", bound=Learner)


def find_rules(
    study: AnyStudy,
    table: Table | None = None,
    *,
    out: str | Path | None = None,
    sensitivity: float | None = None,
    keep: str | Collection[str] = (),
    repeats: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> FoundRules:
    """Find a study's score card and its compact and full theory, with the support for every rule.

    Parameters
    ----------
    study, table
        The study or its file, and a file or DataFrame that replaces its table.
    out
        The folder for the pages, the rule files and rules.csv. Without one, nothing is written.
    sensitivity
        Asked of the card and the compact theory. By default the study's for each, or 0.9.
    keep
        Findings that seem to give the outcome away, but are known before the diagnosis. Others that do are
        left out.
    repeats
        Of the 10-fold cross-validation in which the rules are sought again; by default as in `validate`.
    seed, jobs, progress
        As in `validate`.
    """
    if out is not None:
        require_writable(Path(out))
    plan = SplitPlan(repeats=repeats, seed=seed, learning_curve=False)
    cohort, doubts = _without_leaks(load_cohort(study, table), [keep] if isinstance(keep, str) else keep)
    cases, settings = cohort.cases, cohort.study.methods
    make = partial(study_method, cohort=cohort, seed=seed)
    require_positive(cases, (), settings, aimed=sensitivity is not None)
    theory = _plain(LazyTheoryClassifier, make("theory"))
    methods: dict[str, Learner] = {"theory": theory}
    rivals = {"theory": clone(theory).set_params(combined=False), "c45": make("c45")}
    compact = points = None
    if cases.positive is not None:
        compact = _plain(CompactTheoryClassifier, make("compact", aim=Aim(sensitivity)))
        points = _plain(PointsClassifier, make("points", aim=Aim(sensitivity)))
        methods = {"compact": compact, **methods, "points": points}
        rivals["combined theory"] = clone(theory).set_params(combined=True)

    validation = cross_validate(cohort, methods, plan, progress, jobs=jobs, keep_rules=["compact"])
    n_splits = PAPERS_SPLITS if len(cases) < MANY_CASES else SPLITS_OF_MANY_CASES
    experiment = cross_validate(
        cohort, rivals, SplitPlan("splits", None, n_splits, seed), progress, jobs=jobs
    )
    full, redundant = _full_listing(theory, validation.record)
    found = FoundRules(
        cohort,
        None if points is None else _found_card(points, validation.record),
        None if compact is None else _compact_listing(compact, validation.record),
        None if compact is None else compact.sensitivity,
        full,
        redundant,
        validation,
        experiment,
        doubts,
    )
    if out is not None:
        files.write_found(found, Path(out))
    return found


def score_rules(
    study: AnyStudy, rules: str | Path, table: Table | None = None, *, out: str | Path | None = None
) -> ScoredRules:
    """Try the rules or the point score of a file on a study's cases.

    Parameters
    ----------
    study
        The study or its file.
    rules
        The rule file, or the rules themselves as text with a line break in it.
    table
        A file or DataFrame that replaces the study's table. Its cases may be few, or all of one class.
    out
        The folder for test.html, test.csv and test-answers.csv. Without one, only the card.html beside an
        edited card.txt is written, so that the old card is not printed by mistake.
    """
    opened, source = open_study(study), str(rules)
    file = None if "\n" in source else Path(source)
    text = source if file is None else StudyFiles(texts=opened.files.texts).text(source)
    if table is None:
        cohort = load_cohort(opened)
        known = cohort.cases
    else:
        cohort, known = _beside_the_studys_own(opened, table)
    if not len(cohort.cases):
        raise InputError("{source} has no case with an outcome. Add the confirmed outcomes.", cohort.source)

    def tried(lines: str) -> ScoredRules:
        book = parse_rules(lines, known, source if file else "The rules")
        name, found_here = file.name if file else "The rules", origin_mark(cohort) in lines
        return ScoredRules(name, found_here, cohort, list_rules(book, cohort.cases, "R"))

    scored = tried(text)
    if file and (original := files.as_found(file, text)):
        with suppress(InputError):  # it may name a finding that the study has dropped since
            if edition((before := tried(original)).listing.book) != edition(scored.listing.book):
                scored = replace(scored, before=before, found_here=scored.found_here or before.found_here)
    for doubt in in_brief(scored.doubts):
        warn(doubt)
    if file:
        files.renew_pocket_card(scored, file)
    if out is not None:
        files.write_scored(scored, file, Path(out))
    return scored


def _without_leaks(cohort: Cohort, keep: Collection[str]) -> tuple[Cohort, list[Notice]]:
    """The cohort that rules are sought in, and the doubts about it, which are also warned of.

    A finding that gives the outcome away would head the card, and is not known when the card is used.
    """
    names, doubts = cohort.cases.table.names, [*cohort.doubts]
    for name in keep:
        if find(name, names) is None:
            raise InputError("The study has no finding {name!r}. {hint}", name, suggestion(name, names))
    leaks = [
        doubt.parts["finding"]
        for doubt in doubts
        if doubt.parts.get("sure") and not find(doubt.parts["finding"], keep)
    ]
    if leaks:
        left_out = Notice(
            "{names!r} {gives|give} the outcome away, and {is|are} left out of the card and the rules.",
            names=leaks,
            count=len(leaks),
            keep=Setting("keep", leaks),
            remedy="Take {it|them} out of the study's [findings] or, if known before the diagnosis, use "
            "{keep}.",
        )
        if len(leaks) == len(names):
            raise InputError(together(left_out, Notice("No finding is left.")))
        doubts = [left_out, *(doubt for doubt in doubts if doubt.parts.get("finding") not in leaks)]
        compare = {
            name: entry
            for name, entry in cohort.study.compare.items()
            if not entry.rules or findings_in(cohort.rule_book(entry.rules)).isdisjoint(leaks)
        }
        cases = replace(cohort.cases, table=cohort.cases.table.select([n for n in names if n not in leaks]))
        cohort = replace(cohort, cases=cases, study=cohort.study.model_copy(update={"compare": compare}))
    for doubt in in_brief(doubts):
        warn(doubt)
    return cohort, doubts


def _plain(kind: type[_Kind], learner: Learner) -> _Kind:
    if not isinstance(learner, kind):
        raise InputError(
            "The study's settings make {method} answer otherwise than its rules do.",
            kind.method_name,
            remedy="Move those under [methods.{method}] to a variant with a name of its own.",
        )
    return learner


def _full_listing(theory: LazyTheoryClassifier, record: RunRecord) -> tuple[Listing, int]:
    """With the number of redundant rules. The folds are fitted again, as keeping their rules costs more."""
    cases = record.cohort.cases
    rules = clone(theory).fit_cases(cases).rules_
    book = RuleBook(cases.classes, without_redundant(rules))
    resamples = (
        (clone(theory).fit_cases(cases.take(np.flatnonzero(split.training))).book, split.held_out)
        for split in record.splits
    )
    return list_rules(book, cases, "T", stability(book.rules, cases, resamples)), len(rules) - len(book.rules)


def _found_card(points: PointsClassifier, record: RunRecord) -> FoundCard:
    cases = record.cohort.cases
    model = clone(points).fit_cases(cases)
    resamples = [(np.flatnonzero(split.training), np.flatnonzero(split.held_out)) for split in record.splits]
    return FoundCard(model, list_rules(model.book, cases, "P"), survey(model, resamples))


def _compact_listing(compact: CompactTheoryClassifier, record: RunRecord) -> Listing:
    cases = record.cohort.cases
    book = clone(compact).fit_cases(cases).book
    trials = zip(record.trials["compact"], record.splits, strict=True)
    resamples = ((trial.book, split.held_out) for trial, split in trials if trial.book is not None)
    return list_rules(book, cases, "C", stability(book.rules, cases, resamples))


def _beside_the_studys_own(opened: OpenStudy, table: Table) -> tuple[Cohort, Cases]:
    """Another table's cohort, and an empty set of cases that knows the values and classes of both tables.

    Rules are checked against the latter, as they may name a value or a class that only the study's own table
    has. That table may also be the only one with labels for its codes.
    """
    try:
        with collected_notices():  # they are of a table that is not being scored
            settled = cohort_from(opened.study, own_sheet(opened), opened.files, to_learn_from=True)
    except InputError:  # a study that is only ever used with other tables
        cohort = cohort_from(opened.study, table, opened.files)
        return cohort, cohort.cases
    own, cohort = settled.cases, cohort_from(settled.study, table, opened.files)
    cases = in_classes_of(own, cohort.cases)
    empty = cases.take(np.arange(0))
    columns = tuple(
        replace(column, levels=(*column.levels, *own.table[column.name].levels)) for column in empty.table
    )
    return replace(cohort, cases=cases), replace(empty, table=FindingTable(columns, empty.table.ids))
