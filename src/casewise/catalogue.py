"""The notices that a casebook may store, by code. It stores only the code and the parts.

A saved consult must always read as it did. So once a code is released, never remove it or change its text or
its parts: add another code.
"""

from typing import Literal, NamedTuple

Reader = Literal["clinician", "keeper"]  # whoever consults, or whoever keeps the study


class Message(NamedTuple):
    """Templates, as `Notice` describes them."""

    text: str
    remedy: str = ""
    on_page: str = ""
    reader: Reader | None = "clinician"


CATALOGUE: dict[str, Message] = {
    # Pieces of other notices
    "together": Message("{notices:sentences}", reader=None),
    "at-line": Message("Line {line}"),
    "at-row": Message("Row {line}"),
    "did-you-mean": Message("Did you mean {word!r}?"),
    "known-words": Message("Known: {words!r}."),
    "the-model": Message("the model"),
    "none-known": Message("None is known."),
    # Details of the audit trail
    "trail-revision": Message("revision {number}"),
    "trail-in-use": Message("revision {number}, in use"),
    "trail-proposed": Message("revision {number}, proposed"),
    "trail-renewed": Message("revision {number}, made by casewise {old}, for casewise {new}"),
    "trail-saved": Message("saved on {day:date}"),
    "trail-saved-by": Message("saved by {user} on {day:date}"),
    "trail-photos": Message("{count} {photo|photos}"),
    "trail-cases": Message("{count} {case|cases}"),
    "trail-consults": Message("{count} {consult|consults}"),
    "trail-waiting": Message("{count} waiting {consult|consults}"),
    "trail-readmitted": Message("{count} erased {record|records}"),
    "trail-restored": Message("from a backup with {cases} and {waiting}, as of {day:date} {time} UTC"),
    "trail-added": Message("added {names:all}{#findings}"),
    "trail-retired": Message("retired {names:all}{#findings}"),
    "trail-renamed": Message("renamed {names:all}{#findings}"),
    "trail-old-and-new": Message("{old} to {new}{#a renamed finding}"),
    "trail-answers-only": Message("{name}, answers only"),
    "trail-list": Message("{pieces:all}"),
    "trail-lists": Message("{pieces:;}"),
    "role-admin": Message("admin"),
    "role-clinician": Message("clinician"),
    "mode-live": Message("live{#a mode}"),
    "mode-call-first": Message("call first{#a mode}"),
    "mode-silent": Message("silent{#a mode}"),
    # What a validation shows
    "no-skill-in-classes": Message(
        "Validation shows no skill: {method} was not clearly better than naming the commonest class."
    ),
    "no-skill-in-ranking": Message(
        "Validation shows no skill: {method} did not rank held-out cases clearly better than chance "
        "(AUROC {auroc:.2f}, 95% interval {low:.2f} to {high:.2f})."
    ),
    "too-few-found": Message(
        "In validation, {method} found only {found:,} of the {count} {case|cases} of “{kind}”, clearly fewer "
        "than {bar}."
    ),
    "too-few-found-or-referred": Message(
        "In validation, {method} found or referred only {found:,} of the {count} {case|cases} of “{kind}”, "
        "clearly fewer than {bar}."
    ),
    "share-asked": Message("the {percent:g}% asked"),
    "share-of-all": Message("the {percent:.0f}% that it found of all positive cases"),
    # What would flatter a validation
    "repeated-ids": Message(
        "this repeats an earlier id ({count} such {row|rows}). A case on both sides of a split makes "
        "validation look better than it is.",
        "If repeats are one patient's, name the patient's column as `patient`.",
    ),
    "repeated-rows": Message(
        "this repeats an earlier row's findings and outcome. {copies:,} of {cases:,} rows do, which is more "
        "than chance gives. A case on both sides of a split makes validation look better than it is.",
        "Remove rows that were entered twice, or name the column that tells patients apart as `patient`.",
    ),
    "flattering-finding": Message(
        "The finding {finding!r} may flatter the results. {why}",
        "Unless it is known before the diagnosis, remove it from [findings].",
    ),
    "leak-repeats-outcome": Message("It gives the outcome away: its values all but repeat it."),
    "leak-settles": Message(
        "It may give the outcome away: {settled:,} of the {cases:,} cases with {value!r} are {outcome!r}."
    ),
    "leak-stands-out": Message(
        "It may give the outcome away: it tells {percent:.0f}% of it, far more than the other columns."
    ),
    "leak-by-blanks": Message(
        "Its blanks may give the outcome away: it is unknown in {blank:,} of {cases:,} {outcome!r} cases, "
        "and in {other_blank:,} of the other {others:,}."
    ),
    # Values and conditions
    "with-unit": Message("{number} {unit}"),
    "no-members": Message("none"),
    "all-members": Message("{members:+}"),
    "condition =": Message("{finding} is {values:+}"),
    "condition !=": Message("{finding} is not {values:+}"),
    "condition <": Message("{finding} is under {values}"),
    "condition <=": Message("{finding} is at most {values}"),
    "condition >": Message("{finding} is over {values}"),
    "condition >=": Message("{finding} is at least {values}"),
    "condition between": Message("{finding} is from {low} to under {high}"),
    "condition in": Message("{finding} is {values:or}"),
    "condition not in": Message("{finding} is neither {values:nor}"),
    "condition has": Message("{finding} includes {values}"),
    "condition lacks": Message("{finding} does not include {values}"),
    # Headlines
    "adjective-disease": Message("{outcome} disease"),
    "verdict-suspicious": Message("Suspicious of {disease}"),
    "verdict-low": Message("Low suspicion of {disease}"),
    "verdict-class": Message("Most like {outcome}"),
    "verdict-none": Message("No opinion"),
    "verdict-undecided": Message("Undecided"),
    "verdict-review": Message("Review"),
    "verdict-not-cleared": Message("Not cleared"),
    "little-known": Message("{verdict}: too little is known to rule out {disease}"),
    "but-check": Message("{verdict}, but check {findings:and}"),
    "may-be": Message("{verdict}; may be {outcome}"),
    "left-open": Message("{verdict}: what is assessed does not settle it"),
    "several-classes": Message("{verdict}: the evidence points to more than one class"),
    "between-thresholds": Message("{verdict}: {disease} is neither likely nor ruled out"),
    # Cautions about a case
    "warning-signs": Message("This case has {a warning sign|warning signs}: {conditions:and}."),
    "gained-signs": Message(
        "Since an earlier visit this lesion has gained {a warning sign|warning signs}: {conditions:and}."
    ),
    "moved": Message("{finding} went from {low} to {high}"),
    "unseen-value": Message("No past case has {value!r} in {finding!r}, so it matches none of them. {hint}"),
    "not-on-the-form": Message(
        "{value!r} is not a value of {finding!r}, so it counts as not assessed. {hint}"
    ),
    "unmatched-value": Message(
        "The borrowed model has no match for {value!r} in {finding!r}, and few past cases have it, so it "
        "hardly counts."
    ),
    "out-of-range": Message(
        "This case is unlike any on file: {finding} is {value}, and past cases range from {low} to {high}."
    ),
    "unlike-photo": Message(
        "The photo is blurred, or unlike those on file, so it counts as not assessed. Check that it is the "
        "right one, or take it again."
    ),
    "photos-too-telling": Message(
        "Past photos tell the outcome almost perfectly, which suggests a mark, a ruler or a camera used only "
        "for some. So a photo clears no case, and the risk with it may be wrong."
    ),
    "never-empty": Message("No past case has {finding} with none present."),
    "never-together": Message("No past case has {value} together in {finding}. Check that both are meant."),
    "never-assessed": Message("No past case has {finding} assessed, so it counts for nothing here."),
    "far-from-all": Message(
        "This case is unlike any on file: the closest differs in {count} {finding|findings}, where "
        "{share:.0%} of past cases have another within {usual}."
    ),
    "also-fits": Message("The findings also fit {outcomes:and}. This answer is about {outcome} alone."),
    "usual-risk": Message(
        "The risk of {outcome} is near the usual one, or above it. A model that aimed to find {aim:g} in 100 "
        "would not clear this case."
    ),
    "partly-assessed": Message(
        "Only {count} of {total:,} findings {is|are} assessed, and this model's risk does not allow for that."
    ),
    "few-precedents": Message("This answer rests on only {count} past {case|cases}."),
    "untaken-branch": Message("No past case took this branch of the rule."),
    "wrongly-lower": Message(
        "This model goes against the study on {finding}: the risk would be lower with {value}, which the "
        "study says should make it higher."
    ),
    "wrongly-higher": Message(
        "This model goes against the study on {finding}: the risk would be higher with {value}, which the "
        "study says should make it lower."
    ),
    # Cautions about a model
    "few-positives": Message(
        "The model learned {outcome} from only {count} {case|cases}, so it may miss more than expected."
    ),
    "too-few-for-aim": Message(
        "A sensitivity of {sensitivity:g} cannot be promised: that takes {needed:,} past cases of {outcome}, "
        "and there {is|are} {count}."
    ),
    "no-skill-in-fit": Message(
        "Tried on {count} past {case|cases} that it had not seen, the model did not tell the outcomes apart "
        "clearly better than chance."
    ),
    "rules-fall-short": Message(
        "No rules were found that reach a sensitivity of {sensitivity:g}: expect {reached:.0%} at best.",
        "Add cases of {outcome}, or ask for less.",
    ),
    "evolved-falls-short": Message(
        "The evolved rule reaches a sensitivity of {reached:.2f} on its training cases, not {sensitivity:g}.",
        "Search longer, or give the grammar finer constants, such as <cut>.",
    ),
    "all-positive": Message(
        "To reach a sensitivity of {sensitivity:g}, the model calls every case positive.",
        "Ask for less, or use a method with finer risks.",
    ),
    "no-positive-class": Message(
        "{method} has no positive class to favour, so it treats the classes alike.",
        "To name one, it needs pos_label, or `positive` in the study.",
        reader="keeper",
    ),
    "checklist-contradicted": Message(
        "{name} goes against what the study says of {finding}, so it is not built on.", reader="keeper"
    ),
    "lender-does-not-fit": Message(
        "The model of {lender} does not fit this unit's cases, so it has lost its weight.",
        "Check its `matches`.",
    ),
    "lender-without-skill": Message(
        "The model of {lender} showed no skill on its own cases, so it has no weight."
    ),
    "lender-doubted": Message("The model of {lender} comes with a caution. {doubt}"),
    "unmatched-findings": Message(
        "The model of {lender} finds no match here for {names!r}, and does without.",
        "Pair what you do assess in its `matches`.",
        reader="keeper",
    ),
    "stray-match": Message(
        "The matches with {lender} name {finding!r}, which is no finding of this unit.", reader="keeper"
    ),
    "other-unit": Message(
        "{finding} is in {ours} here, and in {theirs} for {lender}, whose model does without it.",
        reader="keeper",
    ),
    "rule-never-met": Message("{fault} No past case has it.", reader="keeper"),
    "unused-production": Message("{source}, line {line}: {name} is never used.", reader="keeper"),
}
