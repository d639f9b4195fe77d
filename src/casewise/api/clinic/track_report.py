"""The track record as a short Word report. It names no patient and no clinician."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from casewise import __version__
from casewise.api.clinic.consult_index import ConsultIndex
from casewise.api.clinic.decide_ai import checklist
from casewise.api.clinic.track_figures import ReaderFigures, TrackScore
from casewise.api.clinic.track_record import Group, TrackRecord, lists_of, track_record
from casewise.casebook.casebook import Casebook
from casewise.casebook.records.plans import ACTIONS
from casewise.cases.text import counted
from casewise.errors import InputError
from casewise.output.files import staged
from casewise.output.pages import NOTICE
from casewise.report.document import formats
from casewise.report.document.blocks import Block, Document, Heading, Paragraph, Row, Table
from casewise.validation.statistics.unverified import Changes, Range

_GROUNDS = {
    "histology": "Histology",
    "stable": "Stable over follow-up",
    "not stated": "Basis not stated",
    "awaited": "Not verified: awaited",
    "discharged": "Not verified: discharged",
    "closed": "Not verified: closed",
}
_MODES = {
    "live": "In live mode the answer was on screen as the findings were entered, so no call was unaided.",
    "call first": "In call first the clinician saved a call, then saw the answer, and then decided.",
    "silent": "In silent mode the answer was stored and not shown.",
}
_DEFINITIONS = (
    "Each lesion counts once, by its first visit. A miss is a cancer that was called low suspicion, and a "
    "false alarm any other lesion that was called suspicious. An answer that named no class is left open, "
    "and counts against sensitivity and specificity. A lesion without an outcome is unverified, and is "
    "neither right nor wrong. Clinicians' calls count only if they were made before any answer on the "
    "lesion was shown."
)
_STATISTICS = (
    "Lesions that worry are the ones verified, so figures among them alone would flatter sensitivity. Each "
    "range is therefore for all lesions: one end takes every unverified lesion to have been answered "
    "wrongly, and the other rightly (after Kosinski and Barnhart, Stat Med 2003;22:2711-2721). The ends are "
    "then widened by 95% intervals, Wilson's for a share and Bonett and Price's for a difference, with the "
    "sample size reduced where patients have several lesions. Recorded outcomes are taken as true, though a "
    "slow cancer can seem stable."
)


def track(casebook: str | Path | Casebook, out: str | Path, *, unblind: bool = False) -> Path:
    """Write a casebook's track record as a Word report, with a checklist of DECIDE-AI. Returns its path.

    Parameters
    ----------
    out
        The file to write. Its name ends in .docx.
    unblind
        Also count the answers that are still hidden, to judge a silent trial while it runs. Small counts
        can give an answer away, so keep such a report from those who make the calls.
    """
    from casewise.report.document.word import write_word  # python-docx is slow to import

    casebook, out = casebook if isinstance(casebook, Casebook) else Casebook(casebook), Path(out)
    if out.suffix.lower() != ".docx":
        raise InputError("The report is a Word file, so its name must end in .docx, unlike {path}.", out)
    index = ConsultIndex(casebook, lambda one: lists_of(replace(one, hidden=False) if unblind else one))
    with index.current() as lists:
        document = track_document(casebook, track_record(lists))
    with staged(out.parent) as scratch:
        write_word(document, scratch / out.name)
    return out


def track_document(casebook: Casebook, record: TrackRecord) -> Document:
    if not record.figures.casewise.score.lesions:
        raise InputError(
            "Every saved answer is still hidden, so there is nothing to report."
            if record.consults
            else "No consult is saved yet.",
            remedy="End the silent trial, or pass {--unblind=True}." if record.consults else "",
        )
    outcome, figures = casebook.study.outcome, record.figures
    positive = outcome.positive_class
    note = (
        f"Made on {date.today()} by casewise {__version__}. It names nobody, though small counts may need "
        "care."
    )
    blocks: list[Block] = [Paragraph(f"{note} {NOTICE}", "note"), Heading("Summary")]
    users = {user.name for user in casebook.accounts.users()} & {*record.clinicians}
    blocks += map(Paragraph, _summary(record, positive, len(users)))
    blocks += [Heading("Methods"), *map(Paragraph, _methods(casebook, record, positive))]
    blocks += [Heading("Results"), *map(Paragraph, _use(record, positive))]
    tables = [table for table in _tables(casebook, record, positive) if table.rows]
    places = {table.key: f"Table {number}" for number, table in enumerate(tables, 1)}
    blocks += [replace(table, caption=f"{places[table.key]}. {table.caption}.") for table in tables]

    def at(*keys: str) -> str:
        return ", ".join(place for key, place in places.items() if key in keys)

    given = {
        "1": ("The title", "the setting"),
        "I": ("Summary", "the aims and conclusions"),
        "4": (f"Methods, {at('revisions')}", "whom the model learned from, and a picture of an answer"),
        "5": ("Methods", "the setting, and who had the last word"),
        "IV": ("Methods", "which outcome was primary"),
        "6": ("Methods", "how faults of the software and harms were looked for"),
        "V": ("Methods", "" if positive else "any analysis that was planned"),
        "9": ("Summary", "what the patients and users were like, and the missing findings"),
        "10": (
            f"Results, {at('modes', 'periods')}",
            "lesions for which it was not used, and changes to the work",
        ),
        "VII": (at("readers", "grounds", "effects"), ""),
        "VIII": (at("grounds", "modes"), "the subgroups that were planned"),
        "11": (at("revisions"), "the dates and reasons, and any change of software"),
        "13": (f"Results, {at('readers', 'turns')}", "causes, faults of the software, and harm to patients"),
    }
    if figures.calls.score.lesions and positive:
        given["12"] = ", ".join(filter(None, ["Results", at("turns", "effects")])), "the users' reasons"
    blocks += [Heading("DECIDE-AI checklist", new_page=True), checklist(given)]
    return Document(f"Early clinical evaluation of decision support for {positive or outcome.column}", blocks)


def _summary(record: TrackRecord, positive: str | None, users: int) -> Iterator[str]:
    figures = record.figures
    ours, changes = figures.casewise, figures.changes
    score, n = ours.score, ours.score.verified
    when = " to ".join(dict.fromkeys([min(record.periods), max(record.periods)]))
    whose = "" if figures.without_patient else f" of {counted(figures.patients, 'patient')}"
    by_whom = f", by {counted(users, 'user')}" if users else ""
    yield (
        f"casewise was consulted on {counted(score.lesions, 'lesion')}{whose} ({when}){by_whom}. The "
        f"outcome was verified for {score.confirmed:,}, and not for {score.unverified:,}."
    )
    if figures.without_patient:
        yield (
            f"No patient is recorded for {counted(figures.without_patient, 'lesion')}. If some of them are "
            "one patient's, the intervals are too narrow."
        )
    if hidden := record.counts["hidden"]:
        yield f"Not counted, as their answers are still hidden: {counted(hidden, 'consult')}."
    if positive is None:
        yield f"It named the right class for {n['cleared']:,} of the {counted(n['well'], 'verified lesion')}."
        return
    sentences = [
        f"Of {counted(n['ill'], 'verified case')} of {positive}, it called {n['found']:,} suspicious, "
        f"cleared {n['missed']:,} and left {n['open_ill']:,} open."
    ]
    if score.cleared_unverified:
        sentences += [
            f"Never verified, and so possibly missed: {counted(score.cleared_unverified, 'cleared lesion')}."
        ]
    if ours.sensitivity:
        sentences += [f"For all lesions, its sensitivity lies in the range {_percents(ours.sensitivity)}."]
    if ours.sensitivity_if_alike and score.cleared_unverified:
        sentences += [
            "If unverified lesions hide cancers no more often than verified ones that it did not call "
            f"suspicious, it is at least {int(100 * ours.sensitivity_if_alike)}%. The records cannot show "
            "whether that holds."
        ]
    yield " ".join(sentences)
    if changes:
        yield (
            f"Of {counted(changes.decisions, 'decision')} after an unaided call, {changes.to_biopsy.total:,} "
            f"changed to a biopsy and {changes.from_biopsy.total:,} away from one. Cancers gained: "
            f"{_lesions(changes, changes.cancers_gained)}. Cancers lost: "
            f"{_lesions(changes, changes.cancers_lost)}."
        )
    else:
        yield "No decision followed an unaided call, so the records cannot show whether casewise changed any."


def _methods(casebook: Casebook, record: TrackRecord, positive: str | None) -> Iterator[str]:
    study = casebook.study
    findings = "; ".join(study.names.finding(finding.name) for finding in study.finding_list)
    yield (
        f"casewise gives a second opinion from the findings that a clinician enters: {findings}. "
        + " ".join(_MODES[mode] for mode in record.modes)
    )
    if positive is None:
        yield "Each lesion counts once, by its first visit. Only verified lesions and unaided calls count."
        return
    yield f"A cancer here is a case of {positive}. {_DEFINITIONS}"
    if record.figures.changes:
        yield (
            "A decision changed if it went to or from a biopsy or referral between the unaided call and the "
            "action. Where no action was given with the call, a suspicious call stands for a biopsy, and "
            "nothing changed if the clinician kept the call or, having stated no second one, casewise "
            "agreed with it. A cancer is lost even if a later visit found it, and a biopsy done later is "
            "not saved. There is no control group, so a change followed the answer and need not have come "
            "from it."
        )
    yield _STATISTICS


def _use(record: TrackRecord, positive: str | None) -> Iterator[str]:
    figures, actions = record.figures, record.actions
    ended = ", ".join(
        f"{action or 'none recorded'} {actions.get(action, 0):,}" for action in (*ACTIONS, None)
    )
    yield f"The actions at first visits were: {ended}. Overdue today: {record.counts['overdue']:,}."
    if positive is None:
        return
    if calls := figures.calls.score.lesions:
        yield f"casewise agreed with {figures.agreed:,} of {counted(calls, 'unaided call')}."
    yield (
        f"Cancers that casewise had cleared at any visit: {len(record.misses):,}. Cancers that were "
        f"confirmed after a discharge or a follow-up: {record.counts['found late']:,}."
    )


def _tables(casebook: Casebook, record: TrackRecord, positive: str | None) -> Iterator[Table]:
    figures = record.figures
    counts = ["Known misses", "Cleared, never verified", "Known false alarms"] if positive else ["Right"]

    def cells(score: TrackScore) -> list[str]:
        n = score.verified
        if positive is None:
            return [f"{score.lesions:,}", formats.out_of(n["cleared"], n["well"])]
        misses, alarms = formats.out_of(n["missed"], n["ill"]), formats.out_of(n["alarms"], n["well"])
        return [f"{score.lesions:,}", misses, f"{score.cleared_unverified:,}", alarms]

    def reader(name: str, own: ReaderFigures) -> Row:
        ranges = [_percents(own.sensitivity), _percents(own.specificity)] if positive else []
        return Row([name, *cells(own.score), *ranges])

    def grouped(caption: str, key: str, groups: Mapping[Any, Group]) -> Table:
        rows = [Row([name.capitalize(), *cells(group.casewise)]) for name, group in groups.items()]
        return Table(caption, ["", "Lesions", *counts], rows if len(rows) > 1 else [], key=key)

    readers = [reader("casewise", figures.casewise)]
    if figures.calls.score.lesions:
        readers += [Row(["Lesions with an unaided call"]), reader("casewise", figures.beside_calls)]
        readers += [reader("Clinicians", figures.calls)]
    ranges = ["Sensitivity, all lesions", "Specificity, all lesions"] if positive else []
    note = "Cleared lesions are seldom biopsied, so the known misses may be too few."
    note = note if positive and figures.casewise.score.unverified else ""
    yield Table("How the answers turned out", ["", "Lesions", *counts, *ranges], readers, note, "readers")
    grounds = [Row([_GROUNDS[ground], *cells(score)]) for ground, score in figures.by_ground.items()]
    yield Table("casewise by the basis of the outcome", ["", "Lesions", *counts], grounds, key="grounds")
    if figures.changes:
        yield from _changes(figures.changes)
    yield grouped("casewise by mode", "modes", record.modes)
    yield grouped("casewise over time", "periods", dict(sorted(record.periods.items())))
    yield _revisions(casebook, record, positive)


def _changes(changes: Changes) -> Iterator[Table]:
    turns = {"To a biopsy": changes.to_biopsy, "Away from a biopsy": changes.from_biopsy}
    yield Table(
        f"Decisions that changed after the answer, of {changes.decisions:,}",
        ["", "Rightly", "Wrongly", "Not verified"],
        [Row([name, *(f"{n:,}" for n in (t.rightly, t.wrongly, t.unverified))]) for name, t in turns.items()],
        "A change to a biopsy was right if it was a cancer, and a change away from one if it was not.",
        "turns",
    )
    effects = {
        "Cancers gained": changes.cancers_gained,
        "Cancers lost": changes.cancers_lost,
        "Net cancers gained": changes.net_cancers,
        "Biopsies saved": changes.biopsies_saved,
        "Biopsies added": changes.biopsies_added,
        "Net biopsies saved": changes.net_biopsies,
    }
    yield Table(
        "What the changes came to",
        ["", "Lesions", "In 100 decisions, 95% interval"],
        [
            Row(
                [
                    name,
                    _lesions(changes, own),
                    " to ".join(formats.decimal(end, 1) for end in own.in_hundred(1)),
                ]
            )
            for name, own in effects.items()
        ],
        "A lesion that was not verified may be a cancer, so the cancers are ranges.",
        "effects",
    )


def _revisions(casebook: Casebook, record: TrackRecord, positive: str | None) -> Table:
    measures = ("sensitivity", "specificity") if positive else ("accuracy",)
    on_file, rows = {revision.number: revision for revision in casebook.revisions()}, []
    for number, group in record.revisions.items():
        about = ["no longer on file", *[formats.NONE] * (2 + len(measures))]
        if revision := on_file.get(number):
            validated = (formats.estimate(revision.figures.get(measure)) for measure in measures)
            about = [revision.method, revision.made[:10], f"{revision.cases:,}", *validated]
        rows.append(Row([str(number), *about, f"{group.casewise.lesions:,}"]))
    return Table(
        "The models that answered",
        ["Revision", "Method", "Made", "Cases", *map(str.capitalize, measures), "Lesions answered"],
        rows,
        "The figures are from validation on the casebook's cases, all verified, with 95% intervals.",
        "revisions",
        worded=(0, 1),
    )


def _percents(figure: Range | None) -> str:
    return formats.NONE if figure is None else "{:.0f} to {:.0f}%".format(*figure.in_hundred())


def _lesions(changes: Changes, effect: Range) -> str:
    return " to ".join(dict.fromkeys(formats.decimal(count, 0) for count in changes.counts(effect)))
