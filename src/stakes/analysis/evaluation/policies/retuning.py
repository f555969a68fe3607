"""Measures what tuning again for other costs would gain over keeping the recommended rule."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.evaluation.judging.refitting import refittable_model, refitting_method
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.method import Method
from stakes.analysis.fitting.methods.combined import Combined
from stakes.analysis.fitting.methods.constrained import CalibratedWithinTargets, Constrained
from stakes.analysis.fitting.methods.least_cost import Calibrated, Segmented
from stakes.analysis.fitting.methods.thresholds import Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.core import terms
from stakes.core.costs import CostTable
from stakes.core.describe import describe
from stakes.core.errors import StakesError
from stakes.core.results import Retuned
from stakes.io.cases.layout import GROUP

# Rules judged in one pass. More would split the cases into very many combinations of decisions.
_RULES_AT_ONCE = 8
# The search for how far each cost can move may judge this many rules, as far as the work allows.
_FEWEST_TRIES, _MOST_TRIES = 8, 120
# The budget for that search, in cases judged under a table of four cells.
_WORK = 5_000_000
# A rule takes about this many times the work with a capacity to fill, and with prices to find.
_CAPACITY_PASSES, _PRICE_PASSES = 4, 12
# Under constraints, those rules are judged on only a part of a large input. It has at least so many of the judged
# rows, and so many cases of the rarest outcome.
_ROWS_IN_A_PART, _RAREST_IN_A_PART = 600_000, 20_000
_FEWEST_BATCHES_IN_A_PART = 12


@dataclass(frozen=True)
class MethodRetuner:
    """Fits `method` to `model` under other costs, and compares each such rule with the policy named `kept`.

    The rules are judged as `scoring` judged that policy.
    """

    scoring: Scoring
    kept: str
    model: ScoredModel
    method: Method

    @property
    def tries(self) -> int:
        """The number of refitted rules, from 8 to 120, that the search for how far each cost can move may judge.

        Larger or more constrained problems get fewer. It depends on the problem alone, so all engines give one answer.
        """
        problem = self.scoring.problem
        cells = len(problem.costs.actions) * len(problem.costs.outcomes)
        work = max(problem.totals.cases.sum(), 2_000) * cells / 4
        if problem.constraints.in_batch:
            work *= _CAPACITY_PASSES
        if problem.constraints.on_average and not self.model.is_all_cutoffs:
            work *= _PRICE_PASSES
        return min(max(int(_WORK // work), _FEWEST_TRIES), _MOST_TRIES)

    def under(self, settings: Sequence[Mapping[str, Fraction]]) -> list[Retuned]:
        """Refit the rule at each setting of the cost parameters, and return it with the regret of keeping the old one.

        A setting for which no rule can be fitted is left out.
        """
        tables = [self.scoring.problem.costs.with_values(values) for values in settings]
        retuned = zip(settings, self._fit_and_judge(tables, exact=True), strict=True)
        return [replace(each, parameters=values) for values, each in retuned if each]

    def gains(self, tables: Sequence[CostTable]) -> list[float | None]:
        """Return, for each cost table, what a rule refitted to it saves over the kept rule, as a share of the total.

        The total is whichever rule's is nearer to zero. An entry is None if no rule can be fitted.
        """
        return [None if each is None else each.gain for each in self._fit_and_judge(tables, exact=False)]

    @property
    def gain_now(self) -> float:
        """The share of the total cost that refitting saves at the stated costs. It is 0 unless the rule was saved."""
        is_saved = self.scoring.candidates[self.scoring.position(self.kept)].saved
        return (self.gains([self.scoring.problem.costs])[0] or 0.0) if is_saved else 0.0

    def _fit_and_judge(self, tables: Sequence[CostTable], *, exact: bool) -> list[Retuned | None]:
        """Fit a rule for each cost table, and return its cost and the regret of keeping the old one; None on failure.

        Unless `exact`, thresholds are tuned on the existing bins of the score's histogram, which saves reading the rows
        again.
        """
        retuned: list[Retuned | None] = [None] * len(tables)
        for start in range(0, len(tables), _RULES_AT_ONCE):
            fitted, at_once = {}, tables[start : start + _RULES_AT_ONCE]
            model = self.model.ready_for(at_once) if exact and isinstance(self.method, Tuned) else self.model
            for position, costs in enumerate(at_once, start):
                with suppress(StakesError):  # Such as a cost that divides by zero.
                    if candidate := fit_candidate(
                        self.method, model.under(costs, exact=exact), self._judging_problem.splits.judged
                    ):
                        fitted[position] = replace(candidate, name=str(position))
            is_whole = self._judging_problem is self.scoring.problem
            kept = [] if is_whole else [self.scoring.candidates[self.scoring.position(self.kept)]]
            scoring = replace(
                self.scoring, problem=self._judging_problem, candidates=[*fitted.values(), *kept], is_reported=False
            )
            for position, candidate in fitted.items():
                with suppress(StakesError):
                    retuned[position] = self._against_kept(scoring, candidate, tables[position])
        return retuned

    @cached_property
    def _judging_problem(self) -> Problem:
        """The problem on which refitted rules are judged, which is usually the whole one.

        For speed, a very large one with constraints is cut down to some of its batches or some of its folds.
        """
        problem, splits = self.scoring.problem, self.scoring.problem.splits
        counts = problem.totals.counts(splits.judged)
        rows = problem.table.rows * counts.sum() / problem.totals.cases.sum()
        every = int(min(rows / _ROWS_IN_A_PART, counts.min() / _RAREST_IN_A_PART))
        if every < 2 or not problem.constraints:
            return problem
        [batches] = (problem.pool(splits.judged).sizes > 0).nonzero()
        if (count := max(len(batches) // every, _FEWEST_BATCHES_IN_A_PART)) < len(batches) / 2:
            # Evenly from the smallest batch to the largest, so that busy and quiet ones have their part.
            labels, sizes = problem.cases.labels[GROUP.value], problem.pool(splits.judged).sizes
            by_size = np.array(sorted(batches.tolist(), key=lambda batch: (sizes[batch].round(6), labels[batch])))
            is_taken = np.isin(
                np.arange(len(sizes)), by_size[((np.arange(count) + 0.5) * len(batches) / count).astype(int)]
            )
            return problem.narrowed(terms.lookup(GROUP, is_taken.astype(np.int8)) > 0, is_taken)
        if splits.basis != "cross-validated":
            return problem
        return problem.judged_on(splits.judged[: -(-len(splits.judged) // every)])

    def _against_kept(self, scoring: Scoring, candidate: Candidate, costs: CostTable) -> Retuned:
        """Return a refitted candidate's total under these costs, and the regret of keeping the old rule instead.

        If `scoring` has only some of the cases, the difference found there is scaled up to all of them.
        """
        total = scoring.repricer([candidate.name]).totals(costs)[candidate.name]
        kept = self.scoring.repricer([self.kept]).totals(costs)[self.kept]
        if self._judging_problem is not self.scoring.problem:
            difference = total - scoring.repricer([self.kept]).totals(costs)[self.kept]
            total = kept + difference * (1 if scoring.volume else self.scoring.cases / scoring.cases)
        regret, smaller = max(kept - total, Fraction(0)), min(abs(kept), abs(total))
        is_calibrated = candidate.final.weighs_costs and not candidate.is_bound_by(scoring.problem.constraints.targets)
        is_constrained = isinstance(self.method, Constrained) and not is_calibrated
        return Retuned(
            parameters={},
            policy=(Constrained() if is_constrained else self.method).policy_name(self.model.name),
            threshold=candidate.threshold,
            description=describe(scoring.problem.for_new_cases(candidate.final), scoring.problem.constraints, costs),
            total_cost=float(total),
            regret=float(regret),
            share=0.0 if not regret else float(regret / smaller) if smaller else None,
        )


def retuner(
    scoring: Scoring, kept: int, models: Sequence[ScoredModel], shortlist: Container[int], within_targets: bool
) -> MethodRetuner | None:
    """Return a `MethodRetuner`, which refits a rule for other costs and compares it with the policy at position `kept`.

    It uses that policy's method or, where that does not depend on the costs, the best one that does. With
    `within_targets`, the rules that it gives keep the targets. It is None if there is no score to fit a rule to.
    """
    candidates, own, by_name = scoring.candidates, scoring.candidates[kept], {x.name: x for x in models}

    def adapted(method: Method) -> Method:
        """Return `method` or, if the targets must be kept, the calibrated method of fitting that keeps them.

        A method that fits each segment apart, or to two scores, is never replaced.
        """
        return CalibratedWithinTargets() if within_targets and not isinstance(method, Segmented | Combined) else method

    refittable_rules = [
        (position, adapted(each.method))
        for position, each in enumerate(candidates)
        if each.method and (position in shortlist or each.kind == Calibrated.name) and each.traits.follows_costs
        if each.model in by_name
    ]
    saved_rules = [own.saved] if own.saved else []
    if not saved_rules and not refittable_rules:
        saved_rules = [x.saved for x in candidates if x.saved]
    for saved in saved_rules:
        model = refittable_model(scoring.problem, saved)
        method = adapted(Calibrated() if saved.kind == Calibrated.name else refitting_method(saved.decider))
        if model and fit_candidate(method, model):
            return MethodRetuner(scoring, own.name, model.for_trials(), method)
    if not refittable_rules:
        return None

    def preference(rule: tuple[int, Method]) -> tuple[bool, bool, bool, Fraction]:
        """Return a sort key for a (position, method) pair, where the least is the one to refit.

        The kept policy comes first, then its model's rules, then shortlisted ones if the targets must be kept, then the
        cheapest.
        """
        policy = scoring.policies[rule[0]]
        return (
            rule[0] != kept,
            policy.model != own.model,
            within_targets and rule[0] not in shortlist,
            getattr(policy, scoring.ranked_by),
        )

    position, method = min(refittable_rules, key=preference)
    return MethodRetuner(scoring, own.name, by_name[str(candidates[position].model)].for_trials(), method)
