"""Three 10-fold cross-validations by patient, in which new cases may have other photos than past ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from casewise import PrecedentClassifier
from casewise.cases.cases import Cases
from casewise.cases.photos import Photos
from casewise.errors import collected_notices
from casewise.validation.splits.plan import SplitPlan, make_splits

HEADINGS = ("AUROC", "Specificity at 95%", "Found", "Cleared", "Photo counted", "Unlike", "Fits that warned")


@dataclass(frozen=True)
class HeldOut:
    lines: pd.DataFrame  # one for each case and repeat

    @classmethod
    def of(cls, cases: Cases, asked_with: Photos | None) -> "HeldOut":
        parts = []
        for split in make_splits(cases, SplitPlan().settled(cases, "")):
            with collected_notices() as told:
                model = PrecedentClassifier().fit_cases(cases.take(np.flatnonzero(split.training)))
            rows = np.flatnonzero(split.held_out)
            queries = cases.table.with_photos(asked_with).take(rows)
            advice = model.advise(queries)
            part = {
                "row": rows,
                "ill": cases.outcomes[rows] == cases.positive,
                "risk": advice.probabilities[:, cases.positive],
                "found": advice.answers == cases.positive,
                "photo": model.photo_statuses(queries) or "absent",
                "warned": any(notice.code == "photos-too-telling" for notice in told),
            }
            parts.append(pd.DataFrame(part))
        return cls(pd.concat(parts))

    def among(self, cases: np.ndarray) -> "HeldOut":
        return HeldOut(self.lines[cases[self.lines["row"]]])

    def figures(self) -> list[str]:
        """Under `HEADINGS`: "Found" is of the cancers and "Cleared" of the others, at its own threshold."""
        lines, ill = self.lines, self.lines["ill"]
        shares = (
            lines["risk"][~ill] < lines["risk"][ill].quantile(0.05, "lower"),
            *(lines["found"][ill], ~lines["found"][~ill]),
            *(lines["photo"] == "counted", lines["photo"] == "unlike", lines["warned"]),
        )
        return [f"{roc_auc_score(ill, lines['risk']):.3f}", *(f"{share.mean():.1%}" for share in shares)]
