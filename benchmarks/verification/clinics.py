"""Simulated clinics, whose every lesion's truth is known, and what their track records would say."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from casewise.api.clinic.consult_index import Line
from casewise.api.clinic.track_figures import TrackFigures, track_figures
from casewise.casebook.records.standing import Standing

EFFECTS = (
    "cancers_gained",
    "cancers_lost",
    "net_cancers",
    "biopsies_saved",
    "biopsies_added",
    "net_biopsies",
)


@dataclass(frozen=True)
class Clinic:
    """Only lesions that are suspicious in the end are biopsied, and some of the others are followed up."""

    patients: int = 600
    lesions_each: float = 1.7
    followed: float = 0.3
    # Above 0, follow-up goes to the lesions that look worse. Below 0, it goes to those that look harmless.
    follows_worry: float = 1.0


def lesions_of(clinic: Clinic, seed: int) -> pd.DataFrame:
    """A patient's lesions share their risk, their look, and how far the clinician heeds the answer."""
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(clinic.patients), rng.geometric(1 / clinic.lesions_each, clinic.patients))
    size = len(patient)

    def of_patients() -> np.ndarray:
        return rng.normal(size=clinic.patients)[patient]

    ill = rng.random(size) < expit(-2.7 + 1.2 * of_patients())
    look = 2.2 * ill + 0.6 * of_patients() + 0.5 * rng.normal(size=size)
    flagged, worry = look + 0.6 * rng.normal(size=size) > 1.0, look + 0.7 * rng.normal(size=size)
    call = worry > 1.3
    biopsy = np.where(rng.random(size) < expit(2 * of_patients()), flagged, call)
    rank = (clinic.follows_worry * worry + rng.normal(size=size))[~biopsy]
    followed = np.zeros(size, dtype=bool)
    followed[~biopsy] = rank.argsort().argsort() >= (1 - clinic.followed) * len(rank)
    columns = {"ill": ill, "flagged": flagged, "call": call, "biopsy": biopsy, "followed": followed}
    return pd.DataFrame({"patient": patient, **columns})


def truths(seen: pd.DataFrame) -> dict[str, float]:
    """A cancer that is followed up comes to its biopsy in the end, so that one was not saved."""
    added, spared = seen.biopsy & ~seen.call, seen.call & ~seen.biopsy
    gained, lost = (added & seen.ill).mean(), (spared & seen.ill).mean()
    saved = (spared & ~(seen.followed & seen.ill)).mean()
    effects = gained, lost, gained - lost, saved, added.mean(), saved - added.mean()
    shares = {"sensitivity": seen.flagged[seen.ill].mean(), "specificity": 1 - seen.flagged[~seen.ill].mean()}
    return shares | dict(zip(EFFECTS, effects, strict=True))


def recorded(seen: pd.DataFrame, knows_patients: bool = True) -> TrackFigures:
    lines = defaultdict(list)
    for number, patient, ill, flagged, call, biopsy, followed in seen.itertuples():
        ground = "histology" if biopsy or (followed and ill) else "stable" if followed else "discharged"
        standing = Standing(
            truth="unverified" if ground == "discharged" else "ill" if ill else "well",
            ground=ground,
            answer="suspicious" if flagged else "cleared",
            call="suspicious" if call else "cleared",
            decision="kept" if biopsy == call else "to biopsy" if biopsy else "from biopsy",
            biopsied=ground == "histology",
        )
        lines[standing].append(Line("", number, None, "", f"P{patient}" if knows_patients else ""))
    return track_figures(lines)


def study(clinic: Clinic, draws: int, knows_patients: bool = True) -> pd.Series:
    """Over many such clinics, how often each range holds the truth, and the mean of some figures."""
    truth, rows = truths(lesions_of(replace(clinic, patients=400_000), seed=10**6)), []
    for seed in range(draws):
        figures = recorded(lesions_of(clinic, seed), knows_patients)
        ours = figures.casewise
        if ours.sensitivity is None:
            continue
        ranges = {"sensitivity": ours.sensitivity, "specificity": ours.specificity}
        ranges |= {name: getattr(figures.changes, name) for name in EFFECTS}
        at_least = ours.sensitivity_if_alike or ours.sensitivity.low
        rows.append(
            {name: own.low <= truth[name] <= own.high for name, own in ranges.items()}
            | {
                "among verified": ours.score.verified["found"] / ours.score.verified["ill"],
                "low": ours.sensitivity.low,
                "high": ours.sensitivity.high,
                "at least": at_least,
                "at least holds": at_least <= truth["sensitivity"],
            }
        )
    return pd.concat([pd.Series({"true": truth["sensitivity"]}), pd.DataFrame(rows).mean()])
