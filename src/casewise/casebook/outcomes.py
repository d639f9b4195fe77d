"""Which class an outcome joins. None joins one unannounced."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from casewise.casebook.ledger import Ledger
from casewise.casebook.stored_study import StoredStudy
from casewise.cases.text import find, is_slip_for, listing, quoted, spelling_key, tidy
from casewise.errors import Fault, InputError, Job, Setting, warn


class Unclassed(InputError):
    """The study lists its negative outcomes, and this one is on no list."""


@dataclass(frozen=True)
class Classed:
    outcome: str  # spelled as the cases spell it
    joins: str | None  # its class; None if it is unknown, excluded or unlisted
    is_new: bool
    unlisted: bool
    resembles: str | None = None  # an outcome on file that it may be a slip for
    despite: str | None = None  # a pattern of `positive` whose words it has, though it does not fit it

    @property
    def announcement(self) -> str:
        joins = "is a class of its own" if self.joins == self.outcome else f"counts as {quoted(self.joins)}"
        if self.despite:
            joins += (
                f", since it does not fit {quoted(self.despite)} in `positive`. If that is wrong, correct it"
            )
        return f"No case had the outcome {quoted(self.outcome)} before. It {joins}.{self._hint}"

    @property
    def refusal(self) -> Fault:
        return Fault(
            f"The outcome {quoted(self.outcome)} is on none of the study's lists.{self._hint}",
            *("If it is right, add it to `positive`, `negative` or `exclude`, and take that study in with ",),
            *(Job("refit"), " and ", Setting("study"), "."),
        )

    @property
    def _hint(self) -> str:
        return f" Did you mean {quoted(self.resembles)}?" if self.resembles else ""


def classed(stored: StoredStudy, on_file: Mapping[str, str], text: str) -> Classed:
    """`on_file` are the cases' outcomes, by key."""
    text = stored.outcome_in_words(tidy(text))
    key = spelling_key(text)
    outcome, is_new = on_file.get(key, text), key not in on_file
    resembles = next((other for other in on_file.values() if is_new and is_slip_for(text, other)), None)
    try:
        joins = stored.class_of(outcome)
    except InputError:
        return Classed(outcome, None, is_new, True, resembles)
    patterns = stored.study.outcome.positive if joins == stored.study.outcome.negative_class else ()
    near = (word for word in patterns if len(stem := spelling_key(word).strip("*")) > 3 and stem in key)
    return Classed(outcome, joins, is_new, False, resembles, next(near, None))


def admit(ledger: Ledger, on_file: Mapping[str, str], text: str, joins: str | None) -> str:
    """The outcome to store for a case. `joins` is the class that the user chose for a new one."""
    found = classed(ledger.stored, on_file, text)
    if found.joins is None and not found.unlisted:
        raise InputError(
            f"The outcome {quoted(text)} is unknown, or one that the study excludes, so it makes no case. "
            "To remove a record, erase it."
        )
    if joins is not None and spelling_key(joins) != spelling_key(found.joins or ""):
        ledger.adopt(_listing_it(ledger.stored, found, joins))
        ledger.log("outcome classed")
        found = classed(ledger.stored, on_file, text)
    if found.unlisted:
        raise Unclassed(found.refusal)
    if needs_announcing(ledger.stored, found):
        warn(found.announcement)
    return found.outcome


def needs_announcing(stored: StoredStudy, found: Classed) -> bool:
    """The names of the positive and the negative class speak for themselves."""
    is_class = stored.study.outcome.positive and spelling_key(found.outcome) == spelling_key(
        found.joins or ""
    )
    return found.is_new and not is_class


def _listing_it(stored: StoredStudy, found: Classed, joins: str) -> StoredStudy:
    outcome = stored.study.outcome
    classes = [label for label in (outcome.positive_class, outcome.negative_class) if label]
    chosen = find(joins, classes)
    if chosen is None:
        raise InputError(
            f"There is no class {quoted(joins)} to join. The study's: {listing(classes) or 'none'}."
        )
    if not found.unlisted and (not found.is_new or chosen == outcome.negative_class):
        problem = f"By the study, {quoted(found.outcome)} counts as {quoted(found.joins)}."
        raise InputError(
            Fault(problem, "To change that, use ", Job("refit"), " with ", Setting("study"), ".")
        )
    if "*" in found.outcome:
        raise InputError("On the study's lists, * stands for any text. Write the outcome without it.")
    key = "positive" if chosen == outcome.positive_class else "negative"
    # The name is fixed first, since it may be made from the positive outcomes.
    listed = outcome.model_copy(update={"name": classes[0], key: (*getattr(outcome, key), found.outcome)})
    return replace(
        stored, number=stored.number + 1, study=stored.study.model_copy(update={"outcome": listed})
    )
