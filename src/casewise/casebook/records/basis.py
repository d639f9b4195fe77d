"""How an outcome is known: from histology, or because the lesion stayed as it was."""

from dataclasses import dataclass

from casewise.casebook.records.stored_study import StoredStudy
from casewise.cases.text import find, spelling_key
from casewise.cells.cells import cell_text
from casewise.cells.numerals import readings
from casewise.errors import InputError

BASES = ("histology", "stable")
MOST_MONTHS = 600


@dataclass(frozen=True, slots=True)
class Basis:
    kind: str
    months: int | None = None  # of follow-up, if it is "stable"

    def can_show(self, outcome: str | None, stored: StoredStudy) -> bool:
        """No cancer is stable, even if its wording counted as benign when it was confirmed."""
        return not (self.kind == "stable" and outcome is not None and stored.is_cancer(outcome))


def named_basis(word: str) -> str | None:
    return find(word.removesuffix("."), BASES)


def read_basis(kind: object, months: object = None) -> Basis | None:
    """From what a user gave. None means that it is not stated, and months by themselves mean "stable".

    >>> read_basis("Stable", "12"), read_basis("")
    (Basis(kind='stable', months=12), None)
    """
    word, length = cell_text(kind), spelling_key(cell_text(months))
    if spelling_key(word) in ("", "not stated") and not length:  # the latter as an export has it
        return None
    if (found := named_basis(word or "stable")) is None:
        raise InputError("There is no basis {basis!r}. Choose from {bases!r}.", word, BASES)
    if found == "histology":
        if length:
            raise InputError("Months of follow-up go with a stable lesion, and not with histology.")
        return Basis(found)
    numbers = {*readings(length).values()}  # a column with blanks is often saved as 12.0
    if len(numbers) != 1 or (number := numbers.pop()) not in range(1, MOST_MONTHS + 1):
        raise InputError(
            "Say for how many months the lesion was stable, as a whole number from 1 to {most}.",
            MOST_MONTHS,
        )
    return Basis(found, int(number))
