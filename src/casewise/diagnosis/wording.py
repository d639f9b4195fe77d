"""A diagnosis in plain words. The terminal, the pages and the JSON all speak through this.

What a clinic's page shows is a notice or a phrase, so that it can be translated.
"""

from collections.abc import Mapping
from functools import reduce

from casewise.cases.cases import Label
from casewise.cases.opinions import Status
from casewise.cases.text import counted
from casewise.diagnosis.account import Account, Change, Evidence, PhotoStatus
from casewise.diagnosis.names import AS_WRITTEN, Names, in_a_row
from casewise.diagnosis.precedents import Precedent, Precedents
from casewise.diagnosis.rounding import against_threshold, in_hundred, interval_in_hundred, on_its_side
from casewise.notices import PAGE, Notice, phrase

SHOWN = 5  # precedents, differences, findings and changes in a short account
TO_ASSESS = 3
WORTH_LISTING = 0.02  # the least share of an outcome in a differential
WHY_NO_PHOTO: dict[PhotoStatus, Notice] = {
    "alone": Notice("A photo alone gives no answer. Assess the findings."),
    "no gain": Notice("The photo does not count: on past cases, photos added nothing clear to the findings."),
    "too few": Notice("The photo does not count yet: too few past cases have one."),
    "other encoder": Notice("The photo does not count: the model learned with another photo encoder."),
    "no encoder": Notice("The photo does not count: this computer has no photo encoder."),
    "left out": Notice("The photo is left out of this answer."),
}


def disease(label: Label | None, names: Names = AS_WRITTEN) -> str:
    """A class as it reads after "of". Breast tables name theirs by an adjective."""
    return phrase("{disease}", _disease(label, names))


def _disease(label: Label | None, names: Names) -> Notice | str:
    name = names.outcome(label)
    return Notice("adjective-disease", name) if name.casefold() == "malignant" else name


def headline(diagnosis: Account) -> Notice:
    """The verdict, and anything that qualifies it."""
    names, sought = diagnosis.names, _disease(diagnosis.positive, diagnosis.names)
    words = verdict(diagnosis.answer, diagnosis.status, diagnosis.positive, names, diagnosis.little_known)
    if diagnosis.little_known:
        return Notice("little-known", words, sought)
    doubtful = dict.fromkeys(filter(None, (caution.parts.get("finding") for caution in diagnosis.cautions)))
    if diagnosis.cleared and doubtful:
        words = Notice("but-check", words, [*map(names.finding, doubtful)][:TO_ASSESS])
    if diagnosis.consider:
        words = Notice("may-be", words, names.outcome(diagnosis.consider[0]))
    if diagnosis.status == "undecided":
        return Notice("left-open" if diagnosis.unassessed else "several-classes", words)
    return Notice("between-thresholds", words, sought) if diagnosis.status == "review" else words


def verdict(
    answer: Label | None,
    status: Status,
    positive: Label | None,
    names: Names = AS_WRITTEN,
    little_known: bool = False,
) -> Notice:
    if little_known:
        return Notice("verdict-not-cleared")
    if status != "answered":
        return Notice("verdict-none" if status == "no opinion" else f"verdict-{status}")
    if positive is None:
        return Notice("verdict-class", names.outcome(answer))
    # Never "benign": a case that is not the positive class may be another cancer.
    return Notice("verdict-suspicious" if answer == positive else "verdict-low", _disease(positive, names))


def cautions(diagnosis: Account) -> list[tuple[str, str | None]]:
    """Each warning, most urgent first, with the finding that it is about."""
    labelled = diagnosis.names.labelled
    return [(labelled(caution).worded(PAGE), caution.parts.get("finding")) for caution in diagnosis.cautions]


def risk_figure(diagnosis: Account) -> str:
    return _figures(diagnosis)[0]


def risk_sentence(diagnosis: Account) -> str | None:
    if diagnosis.status == "no opinion" or not diagnosis.probabilities:
        return None
    return _in_turn(*risk_parts(diagnosis))


def risk_parts(diagnosis: Account) -> tuple[str, str, str]:
    """The risk's sentence in three, so that a page can set the figure in the middle apart."""
    risk, threshold = _figures(diagnosis)
    subject = _disease(_subject(diagnosis), diagnosis.names)
    label = phrase("Chance of {disease}:" if diagnosis.positive is None else "Risk of {disease}:", subject)
    rest = "" if threshold is None else phrase("Suspicion is low below {number:g} in 100.", threshold)
    if not diagnosis.interval:
        return label, phrase("{risk}.", risk), rest
    interval = phrase("(95% interval {shares}).", interval_in_hundred(*diagnosis.interval))
    return label, risk, _in_turn(interval, rest)


def basis(diagnosis: Account) -> list[str]:
    """How much of the case is known, and why that is too little, if it is."""
    if diagnosis.status == "no opinion" or not diagnosis.assessed:
        return []
    known, total = diagnosis.assessed, diagnosis.assessed + len(diagnosis.unassessed)
    sentences = [phrase("The answer rests on {known:,} of {count} {finding|findings}.", known, total)]
    if diagnosis.objection == "warning sign":
        sentences.append(
            phrase("The risk is low, but too few findings are known to outweigh a warning sign.")
        )
    elif diagnosis.objection == "wide interval":
        sentences.append(phrase("Too few past cases are like this one to be sure that its risk is low."))
    elif diagnosis.objection == "photo" and diagnosis.warning_signs:
        sentences.append(phrase("The risk is low, but a photo cannot outweigh a warning sign."))
    elif diagnosis.objection == "photo":
        sentences.append(phrase("The risk is low, but here a photo is not enough to clear the case."))
    elif diagnosis.little_known:
        sentences.append(phrase("What is known neither raises the alarm nor clears it."))
    return [*sentences, *map(phrase, diagnosis.borrowed)]


def photo_sentence(diagnosis: Account) -> Notice | None:
    """Whether the photo counted, and what it changed. One that is unlike those on file has a caution."""
    if (photo := diagnosis.photo) is None:
        return None
    if photo.risk_without is None:
        return WHY_NO_PHOTO.get(photo.status)
    risks = risk_figure(diagnosis), in_hundred(photo.risk_without)
    if photo.cleared_without == diagnosis.cleared:
        return Notice("The risk is {risk} with the photo, and {without} without it.", *risks)
    return Notice(
        "The risk is {risk} with the photo, and {without} without it. The findings alone would give low "
        "suspicion."
        if photo.cleared_without
        else "The risk is {risk} with the photo, and {without} without it. The findings alone would not give "
        "low suspicion.",
        *risks,
    )


def setting(diagnosis: Account) -> str | None:
    """Which clinic the risk is for."""
    if diagnosis.risk is None or diagnosis.prevalence is None or diagnosis.past_prevalence is None:
        return None
    outcome, past = diagnosis.names.outcome(diagnosis.positive), in_hundred(diagnosis.past_prevalence)
    if diagnosis.borrowed:  # the usual risk is then not the plain share of the cases on file
        share = in_hundred(diagnosis.prevalence)
        return phrase("The risk is for a clinic in which {share} are {outcome}.", share, outcome)
    if diagnosis.prevalence == diagnosis.past_prevalence:
        return phrase(
            "The risk is for cases like those on file, of which {share} were {outcome}.", past, outcome
        )
    return phrase(
        "The risk is restated for a clinic with a prevalence of {number:.3g} in 100. "
        "Counts are of the cases on file, of which {share} were {outcome}.",
        diagnosis.prevalence * 100,
        past,
        outcome,
    )


def standing(diagnosis: Account) -> list[str]:
    """The sentences after the risk in a written account. A page shows buttons in place of "Assess ..."."""
    is_open = diagnosis.unassessed and awaits_findings(diagnosis)
    advice = is_open and f"Assess {to_assess(diagnosis)}."
    sentences = (*basis(diagnosis), advice, photo_sentence(diagnosis), setting(diagnosis))
    return [str(sentence) for sentence in sentences if sentence]


def awaits_findings(diagnosis: Account) -> bool:
    return diagnosis.little_known or diagnosis.objection == "warning sign"


def aim(asked: Mapping[str, float], positive: Label | None, names: Names) -> str | None:
    """What a model was asked for, given as `Aim.asked`."""
    if positive is None:
        return None
    sought = _disease(positive, names)
    if "sensitivity" not in asked:
        return phrase("It aims at no set share of the cases of {disease}.", sought)
    found = asked["sensitivity"] * 100
    if "confidence" in asked:
        told = phrase(
            "It aims to find at least {number:g} in 100 cases of {disease}, with {percent:g}% confidence.",
            found,
            sought,
            asked["confidence"] * 100,
        )
    else:
        told = phrase("It aims to find at least {number:g} in 100 cases of {disease}.", found, sought)
    if "review" not in asked:
        return told
    alarms = round(100 - asked["review"] * 100, 6)
    return _in_turn(told, phrase("“Review” keeps false alarms to {number:g} in 100 other cases.", alarms))


def members(diagnosis: Account) -> tuple[Account, ...]:
    """None where too little is known, as a member's own verdict would read as reassurance."""
    return () if awaits_findings(diagnosis) else diagnosis.members


def to_assess(diagnosis: Account) -> str:
    findings = (diagnosis.worth_assessing or diagnosis.unassessed)[:TO_ASSESS]
    return in_a_row([*map(diagnosis.names.finding, findings)])


def reasons(diagnosis: Account) -> list[str]:
    """Why this answer, a sentence each. A count names its group, and is never given as a second risk."""
    names, label = diagnosis.names, _subject(diagnosis)
    sentences: list[str] = [phrase(names.labelled(ground)) for ground in diagnosis.grounds]
    precedents, met = diagnosis.precedents, [*map(names.condition, diagnosis.conditions)]
    if isinstance(precedents, Precedents) and precedents and not diagnosis.illustrative:
        counts = precedents.counts()
        if counts != diagnosis.support:
            sentences.append(_tally(counts, label, names, Notice("{count} closest past {case|cases}")))
    if diagnosis.support and met:
        group = Notice("{count} past {case|cases} in which {conditions}, as here", conditions=_all_of(met))
        sentences.append(_tally(diagnosis.support, label, names, group))
    elif diagnosis.support:
        group = Notice("{count} past {case|cases} that were answered the same way")
        sentences.append(_tally(diagnosis.support, label, names, group))
    elif met:
        sentences.append(phrase("In this case {conditions}.", _all_of(met)))
    return sentences


def differential(diagnosis: Account) -> list[tuple[str, float]]:
    """The likeliest outcomes and those to consider; none if they would only repeat the risk."""
    classes = [possibility.of_class for possibility in diagnosis.differential]
    if diagnosis.status == "no opinion" or len(classes) == len(set(classes)) <= 2:
        return []
    return [
        (diagnosis.names.outcome(possibility.outcome), possibility.share)
        for rank, possibility in enumerate(diagnosis.differential)
        if (rank < SHOWN and possibility.share >= WORTH_LISTING) or possibility.outcome in diagnosis.consider
    ]


def share_figure(share: float, diagnosis: Account) -> str:
    """An outcome's share, which reads as the risk does where it is the whole of it."""
    return risk_figure(diagnosis) if share == diagnosis.risk else in_hundred(share)


def evidence_phrase(evidence: Evidence, names: Names = AS_WRITTEN) -> str:
    return phrase(
        "{finding} {value}: {weight:+.2f}, for {outcome}"
        if evidence.weight > 0
        else "{finding} {value}: {weight:+.2f}, against {outcome}",
        names.finding(evidence.finding),
        names.value(evidence.finding, evidence.value),
        evidence.weight,
        names.outcome(evidence.towards),
    )


def strongest_evidence(diagnosis: Account) -> list[Evidence]:
    return [evidence for evidence in diagnosis.evidence if evidence.weight][:SHOWN]


def change_risk(change: Change, diagnosis: Account) -> str | None:
    """None where the changed case has another threshold, beside which its risk would mislead."""
    if change.risk is None or change.status == "no opinion":
        return None
    threshold = _figures(diagnosis)[1]
    if threshold is None:
        return in_hundred(change.risk)
    return on_its_side(change.risk, threshold, _is_below(change, diagnosis.positive))


def change_phrase(change: Change, diagnosis: Account) -> str:
    names, risk = diagnosis.names, change_risk(change, diagnosis)
    finding = names.finding(change.finding) + (", not assessed," if change.unassessed else "")
    outcome = str(verdict(change.answer, change.status, diagnosis.positive, names, change.little_known))
    told = f"if {finding} were {names.value(change.finding, change.value)}: {outcome[0].lower()}{outcome[1:]}"
    return f"{told} ({risk})" if risk else told


def no_change(diagnosis: Account) -> str:
    """For when `diagnose` found no reversal. It claims nothing about changes that were not tried."""
    if diagnosis.untried:
        return phrase(
            "None of the findings that were tried would change the answer alone. Others, or several, might."
        )
    return _in_turn(
        phrase(
            "No single finding, assessed or not, would change the answer by having another of its usual "
            "values."
            if diagnosis.unassessed
            else "No single finding would change the answer by having another of its usual values."
        ),
        phrase("Several together, or an unusual value, might."),
    )


def differences_phrase(precedent: Precedent, names: Names = AS_WRITTEN) -> str:
    compared = [difference for difference in precedent.differences if difference.new is not None]
    phrases = [
        f"{names.finding(d.finding)} {names.value(d.finding, d.past)} (here {names.value(d.finding, d.new)})"
        for d in compared[:SHOWN]
    ]
    if len(compared) > SHOWN:
        phrases.append(f"{len(compared) - SHOWN} more")
    return "differs in " + "; ".join(phrases) if phrases else "the same in every known finding"


def sections(diagnosis: Account) -> dict[str, list[str]]:
    """The lists of an account, by their titles."""
    names = diagnosis.names
    changes = [change_phrase(change, diagnosis) for change in diagnosis.reversals[:SHOWN]]
    # Hundreds of past cases match one that is hardly assessed, and the first few are no fair sample.
    alike = () if diagnosis.little_known else diagnosis.precedents[:SHOWN]
    contrast = () if diagnosis.little_known or not diagnosis.contrast else (diagnosis.contrast,)
    precedents = f"Closest of {counted(len(diagnosis.precedents), 'precedent')}"
    listed = {
        "Likeliest outcomes": [
            f"{name}: {share_figure(share, diagnosis)}" for name, share in differential(diagnosis)
        ],
        "Evidence (log odds)": [evidence_phrase(entry, names) for entry in strongest_evidence(diagnosis)],
        "Most alike past cases, for comparison" if diagnosis.illustrative else precedents: [
            _precedent_line(precedent, names) for precedent in alike
        ],
        "Nearest case with another outcome": [_precedent_line(precedent, names) for precedent in contrast],
        "Past cases whose photos look alike": [
            _precedent_line(precedent, names)
            for precedent in (diagnosis.photo.look_alike[:SHOWN] if diagnosis.photo else ())
        ],
        "The answer would change": changes,
        "Most worth assessing": [to_assess(diagnosis)] if diagnosis.worth_assessing else [],
    }
    return {title: entries for title, entries in listed.items() if entries}


def lines(diagnosis: Account) -> list[str]:
    """The whole account, for a terminal."""
    told = [f"Case {diagnosis.id}: {headline(diagnosis)}  [{diagnosis.method}]"]
    told += [f"  Warning: {warning}" for warning, _ in cautions(diagnosis)]
    own = reasons(diagnosis)
    sentences = filter(None, (risk_sentence(diagnosis), *standing(diagnosis), *own))
    told += [f"  {sentence}" for sentence in sentences]
    for member in members(diagnosis):
        told.append(f"  {member.method}: {headline(member)}")
        told += [f"    {sentence}" for sentence in reasons(member) if sentence not in own]
    for title, entries in sections(diagnosis).items():
        told += [f"  {title}:", *(f"    {entry}" for entry in entries)]
    return told


def _subject(diagnosis: Account) -> Label:
    if diagnosis.positive is not None:
        return diagnosis.positive
    if diagnosis.answer is not None:
        return diagnosis.answer
    return max(diagnosis.probabilities, key=diagnosis.probabilities.__getitem__)


def _is_below(verdict: Account | Change, positive: Label | None) -> bool:
    return verdict.answer != positive and verdict.status != "review"


def _figures(diagnosis: Account) -> tuple[str, float | None]:
    """The risk in words, and the threshold in 100 if the verdict can be read from the two."""
    risk, threshold = diagnosis.probabilities[_subject(diagnosis)], diagnosis.threshold
    if diagnosis.little_known:  # such findings may clear no case at all, whatever its risk
        threshold = None
    shown = threshold and against_threshold(risk, threshold, _is_below(diagnosis, diagnosis.positive))
    return shown or (in_hundred(risk), None)


def _tally(counts: Mapping[Label, float], label: Label, names: Names, group: Notice) -> str:
    """The `group` is given its count. It is a notice of its own, because a template has only one plural."""
    hits, cases = round(counts[label]), group.with_parts(count=round(sum(counts.values())))
    return phrase("Of {cases}, {count} {was|were} {outcome}.", cases, hits, names.outcome(label))


def _all_of(conditions: list[str]) -> str:
    return reduce(lambda first, last: phrase("{conditions:and}", [first, last]), conditions)


def _in_turn(*sentences: str) -> str:
    return phrase("together", filter(None, sentences))


def _precedent_line(precedent: Precedent, names: Names) -> str:
    # A code such as "2" says less than its class.
    is_telling = any(map(str.isalpha, precedent.written or ""))
    outcome = names.outcome(precedent.written if is_telling else precedent.outcome)
    return f"{precedent.id} ({outcome}): {differences_phrase(precedent, names)}"
