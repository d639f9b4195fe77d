"""`precedent` that starts from other units' shared models."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import Finding, FindingTable
from casewise.cases.folds import shuffled_rows
from casewise.cases.opinions import Opinions
from casewise.cases.text import find
from casewise.diagnosis.account import Evidence, Explanation
from casewise.errors import InputError, warn
from casewise.methods.core.aim import Aim
from casewise.methods.core.base import with_parameters
from casewise.methods.core.cutoffs import check_aim, groups_to_find, positives_needed
from casewise.methods.encoding.symbols import SymbolCoder
from casewise.methods.explain.unseen import Novelty
from casewise.methods.linear.scoring import strongest_first
from casewise.methods.precedent.borrowing.knowledge import pooled_alternatives, pooled_signs, pooled_training
from casewise.methods.precedent.borrowing.loan import Loan, lent_log_odds, read_lender
from casewise.methods.precedent.borrowing.matching import Match, Pairs, matches_of, require_same_disease
from casewise.methods.precedent.borrowing.pooled import (
    USUAL_SPREAD,
    ClearingSolver,
    PooledSolver,
    does_not_fit,
    tuned,
    usual_risk,
)
from casewise.methods.precedent.borrowing.threshold import MOST_LENT
from casewise.methods.precedent.checklist import ChecklistTerm
from casewise.methods.precedent.classifier import PrecedentClassifier
from casewise.methods.precedent.declared import MOST_DECLARED, declared_constraints
from casewise.methods.precedent.design import first_of_each, lay_out
from casewise.methods.precedent.risk import REFIT_CASES, Belief
from casewise.methods.precedent.scorer import Scorer
from casewise.methods.precedent.space import EvidenceSpace
from casewise.methods.precedent.terms import terms_of
from casewise.methods.precedent.tuning import FOCUSES
from casewise.notices import Notice
from casewise.rules.conditions import Condition

TO_LEARN = 10  # own cases of a value that no lender knows
TO_KNOW_THE_USUAL = 100  # own cases; with fewer, a case that is unlike them all is no surprise


@with_parameters
class BorrowingClassifier(PrecedentClassifier):
    """Answers by its lenders while it has no cases. Own cases correct the prevalence, and later the weights.

    If no lender fits the unit's cases, it is plain `precedent`.

    Parameters
    ----------
    borrows : dict
        The text of shared models, by name.
    matches : dict, optional
        By the same names, which of a lender's findings and values are the unit's, where the words differ.
    """

    needs_cases = reads_photos = False
    honours_directions = False  # a lender may go against them

    borrows: Mapping[str, str] | None = None
    matches: Mapping[str, Any] | None = None

    def _fit(self, cases: Cases) -> None:
        self._require_aim(cases)
        order = shuffled_rows(cases)
        first = cases.take(first_of_each(cases, order)[: REFIT_CASES[1]])
        self.compared_ = replace(first.table, ids=np.arange(len(first)))
        self.matched_: dict[str, tuple[Match, ...]] = {}
        self.dropped_: tuple[Notice, ...] = ()
        for name in sorted(self.borrows or ()):
            self._consider(name, first)
        if not self.matched_:
            if not cases.class_counts.all():
                raise InputError("There is nothing to answer by. {why:sentences}", self.dropped_)
            super()._fit(cases)
            return

        loans, ill = self._loans(), cases.outcomes == cases.positive
        usual = usual_risk(lent_log_odds([loan.lender for loan in loans]), ill)
        self.training_ = pooled_training(self.training_, loans, usual)
        self.alternatives_ = pooled_alternatives(cases, loans, self.training_)
        self.warning_signs_ = pooled_signs(cases, loans)
        if len(cases) < TO_KNOW_THE_USUAL:
            self.novelty_ = Novelty(SymbolCoder.fit(cases.table), len(cases.table.columns))
        checklists = self._checklists(cases, order) if cases.class_counts.all() else ()
        self.layout_, self.sample_, _ = lay_out((*terms_of(cases.table), *checklists), cases, order, None)
        symbols = (finding for finding in cases.table.findings if finding.kind == "symbol")
        self.declared_ = tuple(one for one in symbols if one.raises or one.lowers)[:MOST_DECLARED]

        self.belief_ = self._first_belief(cases.table)
        self.belief_ = tuned(self._solver(loans))
        solver = self._solver(loans)
        self.cutoffs_ = solver.cutoffs(solver.layout.complete, self.aim)
        self._judge_the_loans(cases, loans)
        if len(cases):
            self._place_precedents(cases, solver.as_own_weights()[:, np.newaxis], order)

    def _require_aim(self, cases: Cases) -> None:
        if not isinstance(self.borrows, Mapping) or not all(
            isinstance(t, str) for t in self.borrows.values()
        ):
            raise InputError("What precedent borrows must be the text of shared models, by name.")
        if cases.positive is None or len(cases.classes) != 2:
            raise InputError(
                "To borrow a model needs a positive class, and one other.",
                remedy="Add `positive` to the study's [outcome].",
            )
        check_aim(self.sensitivity, self.confidence, self.review)
        if self.confidence is not None:
            raise InputError(
                "A sensitivity cannot be guaranteed with another unit's model. Do without one or the other."
            )

    def _consider(self, name: str, cases: Cases) -> None:
        """Match a lender, and keep it unless it does not fit."""
        lender, pairs = (
            read_lender((self.borrows or {})[name], name),
            Pairs.read((self.matches or {}).get(name), name),
        )
        theirs = lender.model.training_
        require_same_disease(str(cases.positive_label), str(theirs.positive_label), pairs, lender.name)
        matches = matches_of(self.training_.table, theirs.table, pairs, lender.name)
        offer = Loan(lender, matches, self.compared_).offer(np.ones(len(matches), dtype=bool), len(cases))
        if not lender.model.has_skill_:
            self.dropped_ += (Notice("lender-without-skill", lender.name),)
        elif does_not_fit(offer.scores, cases.outcomes == cases.positive, lender.log_odds):
            self.dropped_ += (Notice("lender-does-not-fit", lender.name),)
        else:
            self.matched_[name] = matches
            return
        warn(self.dropped_[-1])

    def _loans(self) -> tuple[Loan, ...]:
        texts = self.borrows or {}
        return tuple(
            Loan(read_lender(texts[name], name), own, self.compared_) for name, own in self.matched_.items()
        )

    def _first_belief(self, table: FindingTable) -> Belief:
        """A correction may point either way, unless the study says which."""
        layout = self.layout_
        signs = tuple(
            np.eye(2)
            if isinstance(term, ChecklistTerm)
            else declared_constraints(term, table, layout.centres[span])
            for term, span in zip(layout.terms, layout.spans, strict=True)
        )
        return Belief(USUAL_SPREAD, USUAL_SPREAD, FOCUSES[0], signs, np.zeros(len(signs), dtype=bool))

    def _solver(self, loans: tuple[Loan, ...]) -> PooledSolver:
        assert self.training_.positive is not None
        return PooledSolver(loans, self._risk_model(self.training_.positive), self.belief_)

    def _judge_the_loans(self, cases: Cases, loans: tuple[Loan, ...]) -> None:
        assert self.sensitivity is not None
        needed, groups = positives_needed(self.sensitivity), groups_to_find(cases)
        counts = {name: int(members.sum()) for name, members in groups.items()}
        own = counts[str(cases.positive_label)]
        counts[str(cases.positive_label)] += sum(loan.lender.file.about.positives for loan in loans)
        for name, count in counts.items():
            if count < needed:
                self._doubt(Notice("too-few-for-aim", self.sensitivity, needed, name, count))
        for lender in (loan.lender for loan in loans if own < MOST_LENT):
            for doubt in lender.model.doubts_:
                self._doubt(Notice("lender-doubted", lender.name, doubt))

    @property
    def has_cases(self) -> bool:
        return super().has_cases and len(self.cases_) > 0

    def _prepare(self) -> None:
        if not self.matched_:
            super()._prepare()
            self._clearing = self._scorer
            return
        assert self.training_.positive is not None
        self._aim, self._pooled, positive = self.aim, self._solver(self._loans()), self.training_.positive
        self._scorer = Scorer(self.training_, self._pooled.layout, {positive: self._pooled}, self.declared_)
        self._clearing = replace(self._scorer, risks={positive: ClearingSolver(self._pooled)})
        if self.has_cases:
            self._space = EvidenceSpace(self.axes_, self.cases_, self.stand_ins_)

    def _trust(self, queries: FindingTable, risks: np.ndarray, aim: Aim) -> tuple[np.ndarray, np.ndarray]:
        """A value that nobody can weigh may be the alarming one, so each lender must clear it as that."""
        trusted, upper = self._clearing.trust(queries, risks, aim)
        unweighed = [
            (finding.name, word, has_it)
            for finding, word, has_it in self._unweighed(queries)
            if find(word, finding.lowers) is None
        ]
        for loan in self._pooled.loans if unweighed else ():
            theirs = {match.ours for match in loan.matches}
            showing = [has_it for name, _, has_it in unweighed if name in theirs]
            if len(rows := np.flatnonzero(np.any(showing, axis=0))):
                trusted[rows] &= loan.clears(queries.take(rows), [own[:2] for own in unweighed])
        return trusted, upper

    def _unweighed(self, queries: FindingTable) -> Iterator[tuple[Finding, str, np.ndarray]]:
        """Each value that no lender matches and too few own cases have, with the queries that show it."""
        matched: dict[str, list[str]] = {}
        for match in chain.from_iterable(self.matched_.values()):
            if match.values:
                matched.setdefault(match.ours, []).extend(match.values)
        for name, words in matched.items():
            for word in queries[name].words:
                shown = Condition(name, "has" if queries[name].kind == "set" else "=", word)
                if find(word, words) is None and shown.holds(self.compared_).sum() < TO_LEARN:
                    yield self.compared_[name].finding, word, shown.holds(queries)

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        borrowed, patterns = self._borrowed(), self._scorer.layout.encode(queries)[1].T
        # A value that no past case has gets the usual caution.
        unmatched = [
            (Notice("unmatched-value", word, finding.name), has_it)
            for finding, word, has_it in self._unweighed(queries)
            if find(word, self.compared_[finding.name].words)
        ]
        for row, fields in enumerate(super()._explain(queries, opinions)):
            if self.matched_:
                fields["evidence"] = _by_finding(fields["evidence"], queries, row)
                fields["grounds"] = (*self._weighing(patterns[row]), *fields["grounds"][1:])
                fields["cautions"] = tuple(caution for caution, has_it in unmatched if has_it[row])
            yield fields | {"borrowed": borrowed}

    def _weighing(self, pattern: np.ndarray) -> Iterator[Notice]:
        fit = self._pooled.weights(pattern)
        yield Notice("The risk adds up the evidence of the assessed findings.")
        for at, trust in zip(fit.offers, fit.trusts.tolist(), strict=True):
            lender = self._pooled.loans[at].lender.name
            yield Notice(
                "What the model of {lender} makes of them has a weight of {weight:.2f}.", lender, trust
            )
        if not fit.offers:
            yield Notice("No borrowed model weighs them, so they count only as this unit's own cases teach.")

    def _borrowed(self) -> tuple[Notice, ...]:
        """Whose cases the answers come from, and which lenders have lost their weight."""
        if not self.matched_:
            return self.dropped_
        lenders = [loan.lender for loan in self._pooled.loans]
        told = Notice(
            "The model is borrowed from {lenders:and} ({lent:,} cases), and corrected by this unit's own "
            "{count} {case|cases}."
            if len(self.sample_)
            else "The model is borrowed from {lenders:and} ({lent:,} cases). No case of this unit has "
            "corrected it yet, so the risk may be too high or too low here. The interval is wide because it "
            "allows for the disease being rarer or commoner here. The verdict does not depend on that.",
            [lender.name for lender in lenders],
            sum(lender.file.about.cases for lender in lenders),
            count=len(self.sample_),
        )
        return (told, *self.dropped_)

    def lenders_weights(self) -> dict[str, float]:
        """By file, how much each lender's evidence counts on a whole case. They start at a sum of 1."""
        weights, names = dict.fromkeys(self.borrows or (), 0.0), [*self.matched_]
        if names:
            fit = self._pooled.weights(self._pooled.layout.complete)
            weights |= {names[at]: trust for at, trust in zip(fit.offers, fit.trusts.tolist(), strict=True)}
        return weights

    def weights(self) -> tuple[float, tuple[Evidence, ...]]:
        if self.matched_:
            raise InputError("A model that borrows has no table of weights: they are partly its lenders'.")
        return super().weights()


def _by_finding(evidence: tuple[Evidence, ...], queries: FindingTable, row: int) -> tuple[Evidence, ...]:
    """The lenders' evidence and the unit's corrections, added up."""
    merged: dict[str, Evidence] = {}
    for part in evidence:
        if (so_far := merged.get(part.finding)) is not None:
            part = replace(part, value=queries[part.finding].value(row), weight=so_far.weight + part.weight)
        merged[part.finding] = part
    return strongest_first([*merged.values()])
