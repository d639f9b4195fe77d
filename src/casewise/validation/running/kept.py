"""One method's held-out answers at every aim, kept so that a casebook need not validate it again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from casewise.methods.core.base import Learner
from casewise.methods.precedent.classifier import PrecedentClassifier
from casewise.output.files import staged
from casewise.reading.cohort import Cohort
from casewise.validation import provenance
from casewise.validation.running.trial import AIMS, Finished
from casewise.validation.splits.plan import SplitPlan


def keep_trials(
    path: Path, cohort: Cohort, learner: Learner, plan: SplitPlan, trials: Sequence[Finished]
) -> None:
    """The trials must have answered as `diagnose` does. The file has no id and no finding."""
    kept = {
        "fingerprint": _fingerprint(cohort, learner, plan),
        "trials": [(trial.key, trial.risks, _answers_by_aim(learner, trial)) for trial in trials],
    }
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(json.dumps(kept), encoding="ascii")


def kept_trials(path: Path, cohort: Cohort, learner: Learner, plan: SplitPlan) -> list[Finished]:
    """At the learner's aim. There are none if anything else has changed, or if the file is damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept, aim = json.loads(path.read_bytes()), str(learner.aim.sensitivity)
        if kept["fingerprint"] == _fingerprint(cohort, learner, plan):
            return [Finished(key, answers[aim], risks) for key, risks, answers in kept["trials"]]
    return []


def _answers_by_aim(learner: Learner, trial: Finished) -> dict[str, list[int]]:
    # Only `precedent` holds its answers at other aims to the rule of what may be called low.
    at_aims = trial.at_aims if isinstance(learner, PrecedentClassifier) else []
    return dict(zip(map(str, AIMS), at_aims, strict=False)) | {str(learner.aim.sensitivity): trial.answers}


def _fingerprint(cohort: Cohort, learner: Learner, plan: SplitPlan) -> str:
    settings = provenance.plain(learner, cohort.files) | {"sensitivity": None}
    return provenance.fingerprint(cohort.cases, settings, asdict(plan))
