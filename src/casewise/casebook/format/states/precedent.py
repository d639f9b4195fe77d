"""The states of `precedent`, and of an asked sensitivity."""

import numpy as np

from casewise.casebook.format.first_models import first_order
from casewise.casebook.format.states.state import Part, State


def _from_format_1(part: Part) -> None:
    """It built on no checklist, and drew the stand-ins again at each opening."""
    part.fields["builds_on"] = None
    if not part.fitted:
        return
    cases = part.fitted["cases_"]
    order, stand_ins = first_order(cases), []
    for column in cases.table:
        known, data = column.known[order], column.data.copy()
        if known.any():
            data[order[~known]] = data[np.resize(order[known], np.count_nonzero(~known))]
        stand_ins.append(data[~column.known])
    part.fitted["stand_ins_"] = tuple(stand_ins)


STATES = (
    State(
        "refitting precedent",
        "learners.precedent.classifier:PrecedentClassifier",
        "builds_on confidence pos_label random_state review sensitivity",
        "layout_ sample_ beliefs_ refits_ guarantee_ cutoffs_ axes_ n_precedents_ stand_ins_",
    ),
    State("layout", "learners.precedent.design:Layout", "terms widths centres"),
    State("sample", "learners.precedent.design:Sample", "matrix known outcomes patients groups"),
    State("belief", "learners.precedent.risk:Belief", "spread spread_beside_checklist focus signs ignored"),
    State(
        "refit", "learners.precedent.risk:Refit", "terms size spread coefficients intercept offset held_out"
    ),
    State("guarantee", "learners.precedent.patterns:Guarantee", "reserve margin"),
    State(
        "checklist term",
        "learners.precedent.checklist:ChecklistTerm",
        "finding classes positive rules otherwise items cutoffs deviation",
    ),
    State(
        "precedent",
        "learners.precedent.first:FirstPrecedentClassifier",
        "builds_on confidence pos_label random_state review sensitivity",
        "cutoffs_ axes_ n_precedents_ prior_share_ stand_ins_",
        upgrades=(_from_format_1,),
    ),
    State("axes", "learners.precedent.space:Axes", "model unit lows highs"),
    State(
        "evidence model",
        "learners.precedent.evidence:EvidenceModel",
        "terms centres coefficients intercepts present",
    ),
    State("member term", "learners.precedent.terms:MemberTerm", "finding member"),
    State("scale term", "learners.precedent.terms:ScaleTerm", "finding knots deviation bounds"),
    State("symbol term", "learners.precedent.terms:SymbolTerm", "finding values"),
    State(
        "sensitivity",
        "learners.ensembles.sensitivity:SensitivityClassifier",
        "confidence estimator pos_label random_state review sensitivity",
        "cutoffs_ estimator_",
    ),
    State("cutoffs", "learners.core.cutoffs:Cutoffs", "low high"),
)
