"""A diagnosis in plain words. The terminal, the pages and the JSON all speak through this."""

from collections.abc import Mapping

from casewise.cases.cases import Label
from casewise.cases.findings import value_text
from casewise.cases.intervals import wilson
from casewise.cases.opinions import Status
from casewise.cases.text import counted
from casewise.diagnosis.account import Account, Change, Evidence
from casewise.diagnosis.precedents import Precedent, Precedents

SHOWN = 5  # precedents, differences, findings and changes in a short account


def disease(label: Label | None) -> str:
    """A class as it reads after "of". Breast tables name theirs by an adjective."""
    return f"{label} disease" if str(label).casefold() == "malignant" else str(label)


def headline(diagnosis: Account) -> str:
    """The verdict, and why it is not a class where it is none."""
    words = verdict(diagnosis.answer, diagnosis.status, diagnosis.positive)
    why = {
        "undecided": "the evidence points to more than one class",
        "review": f"{disease(diagnosis.positive)} is neither likely nor ruled out",
    }.get(diagnosis.status)
    return f"{words}: {why}" if why else words


def verdict(answer: Label | None, status: Status, positive: Label | None) -> str:
    if status != "answered":
        return status.capitalize()
    if positive is None:
        return f"Most like {answer}"
    # Never "benign": a case that is not the positive class may be another cancer.
    return f"{'Suspicious' if answer == positive else 'Low suspicion'} of {disease(positive)}"


def in_hundred(share: float) -> str:
    if 0 < share < 0.005:
        return "under 1 in 100"
    return "over 99 in 100" if 0.995 <= share < 1 else f"{share * 100:.0f} in 100"


def risk_sentence(diagnosis: Account) -> str | None:
    if diagnosis.status == "no opinion":
        return None
    label = _subject(diagnosis)
    sentence = f"{'Chance' if diagnosis.positive is None else 'Risk'} of {disease(label)}"
    sentence += f": {in_hundred(diagnosis.probabilities[label])}"
    if diagnosis.interval:
        sentence += f" ({_interval(diagnosis.interval)})"
    if diagnosis.threshold is not None:
        sentence += f". Suspicion is low below {diagnosis.threshold * 100:.2g} in 100".replace("1e+02", "100")
    return sentence + "."


def reasons(diagnosis: Account) -> list[str]:
    """Why this answer, a sentence each."""
    sentences = list(diagnosis.reasons)
    label = _subject(diagnosis)
    precedents = diagnosis.precedents
    if isinstance(precedents, Precedents) and precedents and precedents.counts() != diagnosis.support:
        sentences.append(_tally(precedents.counts(), label, "closest past case") + ".")
    if diagnosis.conditions:
        met = " and ".join(condition.in_words() for condition in diagnosis.conditions)
        sentences.append(f"In this case {met}.")
    if diagnosis.support:
        interval = wilson(diagnosis.support[label], sum(diagnosis.support.values()))
        sentences.append(
            f"{_tally(diagnosis.support, label, 'past case', ' like this')} ({_interval(interval)})."
        )
    return sentences


def evidence_phrase(evidence: Evidence) -> str:
    side = "for" if evidence.weight > 0 else "against"
    return (
        f"{evidence.finding} {value_text(evidence.value)}: {evidence.weight:+.2f}, {side} {evidence.towards}"
    )


def strongest_evidence(diagnosis: Account) -> list[Evidence]:
    return [evidence for evidence in diagnosis.evidence if evidence.weight][:SHOWN]


def change_phrase(change: Change, positive: Label | None) -> str:
    risk = "" if change.risk is None else f" ({in_hundred(change.risk)})"
    outcome = verdict(change.answer, change.status, positive)
    return f"if {change.finding} were {value_text(change.value)}: {outcome[0].lower()}{outcome[1:]}{risk}"


def differences_phrase(precedent: Precedent) -> str:
    compared = [difference for difference in precedent.differences if difference.new is not None]
    phrases = [f"{d.finding} {value_text(d.past)} (here {value_text(d.new)})" for d in compared[:SHOWN]]
    if len(compared) > SHOWN:
        phrases.append(f"{len(compared) - SHOWN} more")
    return "differs in " + "; ".join(phrases) if phrases else "the same in every known finding"


def lines(diagnosis: Account) -> list[str]:
    """The whole account, for a terminal."""
    told = [f"Case {diagnosis.id}: {headline(diagnosis)}  [{diagnosis.method}]"]
    told += [f"  Warning: {warning}" for warning in diagnosis.warnings]
    told += [f"  {sentence}" for sentence in (risk_sentence(diagnosis), *reasons(diagnosis)) if sentence]
    for member in diagnosis.members:
        told.append(f"  {member.method}: {headline(member)}")
        told += [f"    {sentence}" for sentence in reasons(member) if sentence not in reasons(diagnosis)]
    contrast = [diagnosis.contrast] if diagnosis.contrast else []
    sections = {
        "Evidence (log odds)": [*map(evidence_phrase, strongest_evidence(diagnosis))],
        f"Closest of {counted(len(diagnosis.precedents), 'precedent')}": [
            *map(_precedent_line, diagnosis.precedents[:SHOWN])
        ],
        "Nearest case with another outcome": [*map(_precedent_line, contrast)],
        "The answer would change": [
            change_phrase(change, diagnosis.positive) for change in diagnosis.reversals[:SHOWN]
        ],
        "Most worth assessing": [", ".join(diagnosis.worth_assessing[:3])]
        if diagnosis.worth_assessing
        else [],
    }
    for title, entries in sections.items():
        if entries:
            told += [f"  {title}:", *(f"    {entry}" for entry in entries)]
    return told


def _subject(diagnosis: Account) -> Label:
    if diagnosis.positive is not None:
        return diagnosis.positive
    if diagnosis.answer is not None:
        return diagnosis.answer
    return max(diagnosis.probabilities, key=diagnosis.probabilities.__getitem__)


def _tally(counts: Mapping[Label, float], label: Label, noun: str, likeness: str = "") -> str:
    hits, total = round(counts[label]), round(sum(counts.values()))
    return f"{hits:,} of {counted(total, noun)}{likeness} {'was' if 1 in (hits, total) else 'were'} {label}"


def _interval(interval: tuple[float, float]) -> str:
    return f"95% interval {interval[0] * 100:.0f} to {interval[1] * 100:.0f} in 100"


def _precedent_line(precedent: Precedent) -> str:
    return f"{precedent.id} ({precedent.outcome}): {differences_phrase(precedent)}"
