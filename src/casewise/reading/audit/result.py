"""What an audit found."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from casewise.cases.text import listing
from casewise.reading.audit.columns import Ruling, values_summary
from casewise.reading.audit.kinds import propose_kind
from casewise.reading.cohort import Cohort
from casewise.reading.screening.profile import Profile
from casewise.reading.study import FindingEntry, Study


@dataclass(frozen=True)
class ColumnAudit:
    name: str
    use: str  # a finding's kind, "outcome", "id", "patient", "left out", or another key of the study
    values: str  # the commonest with their counts, or the range
    unknown: int  # cells that are blank or a word for unknown
    remark: str = ""
    entry: FindingEntry | None = field(default=None, repr=False)  # how it is read as a finding, or would be
    warning: str = ""
    leak: bool = False  # whether it may give the outcome away

    @classmethod
    def of(cls, ruling: Ruling, use: str | None = None) -> "ColumnAudit":
        profile, entry = ruling.profile, ruling.entry
        unknown = profile.unknown - (profile.blank if entry.blank else 0)
        remark = ruling.left_out or ruling.remark
        use = use or ("left out" if ruling.left_out else entry.kind)
        return cls(
            profile.name,
            use,
            values_summary(profile, entry.kind),
            unknown,
            remark,
            entry,
            ruling.warning,
            ruling.leak,
        )

    @classmethod
    def for_use(cls, profile: Profile, use: str) -> "ColumnAudit":
        return cls(
            profile.name, use, values_summary(profile), profile.unknown, entry=propose_kind(profile)[0]
        )


@dataclass(frozen=True)
class Audit:
    """What `check` found in a table.

    Attributes
    ----------
    rows : int
        The table's rows, whether or not they are cases.
    columns : tuple
        For each column its `name`, `use`, `values`, `unknown` count and `remark`.
    notes : tuple of str
        How the table was read.
    warnings : tuple of str
        What deserves a look before the study is used.
    classes : dict or None
        The number of cases in each class; None if no outcome was named.
    likely_outcomes : tuple of str
        If no outcome was named, the columns that may hold it, likeliest first.
    proposal : str or None
        The text of the proposed study file.
    study : Study or None
        The study that was proposed or checked, which the other calls take in place of a file.

    Examples
    --------
    >>> import casewise, pandas
    >>> veil, histology = ["absent", "absent", "present"] * 10, ["nevus", "melanoma"] * 15
    >>> table = pandas.DataFrame({"veil": veil, "histology": histology})
    >>> casewise.check(table).likely_outcomes
    ('histology',)
    >>> audit = casewise.check(table.rename_axis("lesion"), "histology", ["melanoma"])
    >>> audit.classes
    {'melanoma': 15, 'not melanoma': 15}
    >>> [(column.name, column.use) for column in audit.columns]
    [('lesion', 'id'), ('veil', 'symbol'), ('histology', 'outcome')]
    """

    rows: int
    columns: tuple[ColumnAudit, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    classes: dict[str, int] | None = None
    likely_outcomes: tuple[str, ...] = ()
    proposal: str | None = None
    study: Study | None = field(default=None, repr=False)


def class_counts(cohort: Cohort) -> dict[str, int]:
    return dict(zip(cohort.cases.classes, cohort.cases.class_counts.tolist(), strict=True))


def counted_as(cohort: Cohort) -> list[str]:
    """Which outcomes went to each of the two classes, since a glob may catch more or less than was meant."""
    outcome, cases = cohort.study.outcome, cohort.cases
    if not outcome.positive or cases.diagnoses is None:
        return []
    written = cases.diagnoses
    values = (written.take(cases.outcomes == index).compacted().words for index in range(2))
    return [
        f"Counted as {name}: {listing(words, 40)}." for name, words in zip(cases.classes, values, strict=True)
    ]


def column_warnings(rulings: Iterable[Ruling], if_left_out: str) -> list[str]:
    """One warning for all the columns that have the same thing wrong."""
    names: dict[tuple[str, str], list[str]] = {}
    for ruling in rulings:
        if ruling.warning:
            fate = if_left_out if ruling.left_out else "needs a look"
            names.setdefault((fate, ruling.warning), []).append(ruling.name)
    return [
        f"{'Column' if len(columns) == 1 else 'Each of'} {listing(columns, 40)} {fate}, as {reason}."
        for (fate, reason), columns in names.items()
    ]
