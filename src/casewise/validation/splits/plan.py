"""How the cases are split. Every method gets the same splits, whatever the order of the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases
from casewise.cases.folds import assign_folds, shuffled_patients, shuffled_rows
from casewise.errors import InputError
from casewise.methods.core.parameters import require_between, require_one_of, require_whole
from casewise.notices import Notice

PROTOCOLS = ("cv", "splits", "time", "centres")
FOLDS = 10
REPEATS = 3
MANY_CASES = 10_000  # from here on, one repeat is as steady as several
RANDOM_SPLITS = 100
MOST_SPLITS = 10_000
MOST_ANSWERS = 60_000_000  # cases × methods × repeats, for all are held in memory
TRAINING_SHARES = (0.38, 0.85)  # Armengol and Puig 2011, section 4
CURVE_SHARES = (0.1, 0.2, 0.4, 0.65)
CURVE_DRAWS = 3
CURVE_HELD_OUT = 3_000  # enough to place a point on the learning curve


@dataclass(frozen=True)
class SplitPlan:
    """Repeated cross-validation ("cv"), `repeats` random splits of varying size ("splits"), up to `folds`
    later periods ("time"), or a centre at a time ("centres").
    """

    protocol: str = "cv"
    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    prevalence: float | None = None  # at which predictive values are stated
    learning_curve: bool = True

    def __post_init__(self) -> None:
        require_one_of("protocol", self.protocol, PROTOCOLS)
        require_whole("seed", self.seed, 0)
        if self.folds is not None:
            require_whole("folds", self.folds, 1 if self.protocol == "time" else 2, MOST_SPLITS)
            if self.protocol == "splits":
                raise InputError("Random splits have no folds.", remedy="Set their number with {--repeats}.")
            if self.protocol == "centres":
                raise InputError("Each centre is a fold.", remedy="Leave out {--folds}.")
        if not self.is_random and self.repeats not in (None, 1):
            raise InputError(
                "Splits by time or centre are not random, so a repeat would give the same answers.",
                remedy="Leave out {--repeats}.",
            )
        if self.repeats is not None:
            folds = 1 if self.protocol == "splits" else self.folds or FOLDS
            require_whole("repeats", self.repeats, 1, MOST_SPLITS // folds)
        if self.prevalence is not None:
            require_between("prevalence", self.prevalence, 0, 1, ends=False)

    @property
    def is_random(self) -> bool:
        return self.protocol in ("cv", "splits")

    def settled(self, cases: Cases, source: str) -> "SplitPlan":
        """With the defaults filled in, and no more folds than the cases can fill."""
        patients = _patients_by_class(cases)
        if len(patients) < 2 or sorted(patients.values())[-2] < 2 or patients.get(cases.positive_label) == 1:
            raise InputError(
                "{source} has too few patients to hold any out: {found}. "
                "Validation takes at least 2 with each of two outcomes. Add cases.",
                source,
                [Notice("{count} with {label}", count, label) for label, count in patients.items()],
            )
        self.require_positive(cases)
        if self.protocol != "cv":
            return replace(self, repeats=self.repeats or (RANDOM_SPLITS if self.is_random else 1))
        repeats = self.repeats or (REPEATS if len(cases) < MANY_CASES else 1)
        return replace(self, folds=min(self.folds or FOLDS, sorted(patients.values())[-2]), repeats=repeats)

    def require_positive(self, cases: Cases) -> None:
        if self.prevalence is not None and cases.positive is None:
            raise InputError(
                "A prevalence needs a positive class.", remedy="Add `positive` to the study's [outcome]."
            )

    def require_room(self, n_cases: int, n_methods: int) -> None:
        if n_cases * n_methods * (self.repeats or 1) > MOST_ANSWERS:
            raise InputError(
                "{cases:,} cases × {methods} methods × {repeats} repeats is past the limit of {most:,}.",
                *(n_cases, n_methods, self.repeats, MOST_ANSWERS),
                remedy="Ask for fewer {--repeats} or methods.",
            )

    def cautions(self, cases: Cases) -> list[Notice]:
        """Where the folds outnumber a class's patients. Only the two commonest classes reduce the folds."""
        if self.protocol != "cv":
            return []
        patients, asked = _patients_by_class(cases), self.folds or FOLDS
        _, second, *rarer = sorted(patients, key=patients.__getitem__, reverse=True)
        folds, messages = min(asked, patients[second]), []
        if folds < asked:
            messages.append(
                Notice(
                    "Only {count} patients have {label}, so there are {count} folds instead of {asked}.",
                    folds,
                    second,
                    asked,
                )
            )
        if scarce := [label for label in rarer if patients[label] < folds]:
            messages.append(
                Notice("There are fewer patients than folds with {labels!r}; some folds test none.", scarce)
            )
        return messages


@dataclass(frozen=True, eq=False)
class Split:
    """Which cases a model learns from and which it is tested on, as masks. Numbered from 1."""

    repeat: int
    fold: int
    training: np.ndarray
    held_out: np.ndarray
    curve_share: float | None = None  # set if the split serves the learning curve alone
    name: str | None = None  # of the centre or period that is held out


@dataclass(frozen=True, eq=False)
class Design:
    splits: list[Split]
    untested: Mapping[str, np.ndarray] = field(default_factory=dict)  # cases that no split tests, by cause

    def require_enough(self, cases: Cases, source: str, aimed: bool) -> None:
        """Every split must learn from two outcomes. A threshold is set by holding patients out once more."""
        least, positive = 2 if aimed else 1, cases.positive_label
        for split in self.splits if aimed or self.splits[0].name else ():
            left = _patients_by_class(cases, split.training)
            short = [positive] if positive is not None and left.get(positive, 0) < least else []
            if not short and sum(count >= least for count in left.values()) < 2:
                short = sorted(_patients_by_class(cases), key=lambda label: -left.get(label, 0))[1:2]
            for label in short:
                raise InputError(_too_few(cases, source, split, label, least))


def make_splits(cases: Cases, plan: SplitPlan) -> list[Split]:
    """The splits of a settled plan."""
    (cases, back), splits = in_order_of_ids(cases), []
    for repeat in range(1, (plan.repeats or 1) + 1):
        rng = np.random.default_rng([plan.seed, repeat])
        if plan.folds is None:
            training = _draw(cases, rng.uniform(*TRAINING_SHARES), rng)[back]
            splits.append(Split(repeat, 1, training, ~training))
        else:
            folds = assign_folds(cases, plan.folds, _seed(rng))[back]
            splits += [Split(repeat, fold + 1, folds != fold, folds == fold) for fold in range(plan.folds)]
    return splits


def curve_splits(cases: Cases, plan: SplitPlan) -> list[Split]:
    """Smaller training sets than cross-validation's. Random splits vary in size already."""
    if plan.protocol != "cv" or not plan.learning_curve:
        return []
    (cases, back), rng, splits = in_order_of_ids(cases), np.random.default_rng([plan.seed, 0]), []
    for share in reversed(CURVE_SHARES):
        for draw in range(1, CURVE_DRAWS + 1):
            training, rows = _draw(cases, share, rng), shuffled_rows(cases, _seed(rng))
            held_out = np.zeros(len(cases), dtype=bool)
            held_out[rows[~training[rows]][:CURVE_HELD_OUT]] = True
            splits.append(Split(draw, 1, training[back], held_out[back], share))
    return [split for split in splits if split.held_out.any()]


def in_order_of_ids(cases: Cases) -> tuple[Cases, np.ndarray]:
    """The cases sorted by id, and the positions that restore the table's order.

    Splits are drawn on the sorted cases, or the order of the rows would decide between identical ones.
    """
    order = np.argsort(cases.table.ids.astype(str), kind="stable")
    return cases.take(order), np.argsort(order)


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _draw(cases: Cases, share: float, rng: np.random.Generator) -> np.ndarray:
    """That share of each stratum's patients, leaving one on either side where there are two."""
    patients, strata = shuffled_patients(cases, _seed(rng))
    sizes = np.bincount(strata)
    place_in_stratum = np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[strata]
    taken = np.maximum(1, np.minimum(np.round(share * sizes), sizes - 1))
    return (place_in_stratum < taken[strata])[patients]


def _too_few(cases: Cases, source: str, split: Split, label: object, least: int) -> Notice:
    if split.name is not None:
        return Notice(
            "To test {name}, a model would learn from {count} {patient|patients} with {label}, which is too "
            "few: it takes at least {least}. Add cases, or cross-validate instead.",
            *(split.name, _patients_by_class(cases, split.training).get(label, 0), label, least),
        )
    return Notice(
        "{source} has only {count} {patient|patients} with {label}, which is too few. To validate a method "
        "that aims at a sensitivity takes at least 3 (4 for two folds or random splits), so that 2 are left "
        "to learn from. Add cases.",
        *(source, _patients_by_class(cases)[label], label),
    )


def _patients_by_class(cases: Cases, among: np.ndarray | bool = True) -> dict[object, int]:
    patients = np.arange(len(cases)) if cases.patients is None else cases.patients
    counts = {
        label: len(pd.unique(patients[(cases.outcomes == at) & among]))
        for at, label in enumerate(cases.classes)
    }
    return {label: count for label, count in counts.items() if count}
