"""What tuning again for other costs would gain over keeping the recommended rule."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from stakes.analysis.evaluation.drift import refittable, refitting_method
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.targets import passes_targets
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.method import Method
from stakes.analysis.fitting.methods.calibrated import Calibrated
from stakes.analysis.fitting.methods.constrained import Constrained, is_priced
from stakes.analysis.fitting.methods.tuned import Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.core.costs import CostTable
from stakes.core.describe import describe
from stakes.core.errors import StakesError
from stakes.core.records import record
from stakes.core.results import Retuned

# Rules judged in one pass. More would split the cases into very many combinations of decisions.
_RULES_AT_ONCE = 8
# The search for how far each cost can move may judge this many rules, as far as the work allows.
_FEWEST_TRIES, _MOST_TRIES = 8, 120
_WORK = 5_000_000
_CAPACITY_PASSES, _PRICE_PASSES = 4, 12


@record
class MethodRetuner:
    """Fits `method` to `model` under other costs, and judges the rule as `scoring` judged the `kept` one."""

    scoring: Scoring
    kept: str
    model: ScoredModel
    method: Method

    @property
    def tries(self) -> int:
        """How many rules the search may judge. It depends on the problem alone, so every engine gives one answer."""
        problem = self.scoring.problem
        cells = len(problem.costs.actions) * len(problem.costs.outcomes)
        work = max(problem.totals.cases.sum(), 2_000) * cells / 4 * (_CAPACITY_PASSES if problem.capacity else 1)
        work *= _PRICE_PASSES if is_priced(problem) or problem.realtime else 1
        return min(max(int(_WORK // work), _FEWEST_TRIES), _MOST_TRIES)

    def under(self, settings: Sequence[Mapping[str, Fraction]]) -> list[Retuned]:
        """At these values of the parameters."""
        tables = [self.scoring.problem.costs.with_values(values) for values in settings]
        retuned = zip(settings, self._judged(tables, exact=True), strict=True)
        return [replace(each, parameters=values) for values, each in retuned if each]

    def gains(self, tables: Sequence[CostTable]) -> list[float | None]:
        """As a share of the total. None where the costs are undefined."""
        return [None if each is None else each.gain for each in self._judged(tables, exact=False)]

    @property
    def gain_now(self) -> float:
        """At the stated costs, only a rule that was saved earlier can be bettered."""
        is_saved = self.scoring.candidates[self.scoring.position(self.kept)].saved
        return (self.gains([self.scoring.problem.costs])[0] or 0.0) if is_saved else 0.0

    def _judged(self, tables: Sequence[CostTable], *, exact: bool) -> list[Retuned | None]:
        retuned: list[Retuned | None] = [None] * len(tables)
        for start in range(0, len(tables), _RULES_AT_ONCE):
            fitted, at_once = {}, tables[start : start + _RULES_AT_ONCE]
            model = self.model.ready_for(at_once) if exact and isinstance(self.method, Tuned) else self.model
            for position, costs in enumerate(at_once, start):
                with suppress(StakesError):  # Such as a cost that divides by zero.
                    if candidate := fit_candidate(self.method, model.under(costs, exact=exact)):
                        fitted[position] = replace(candidate, name=str(position))
            scoring = replace(self.scoring, candidates=list(fitted.values()), is_reported=False)
            for position, candidate in fitted.items():
                with suppress(StakesError):
                    retuned[position] = self._against_kept(scoring, candidate, tables[position])
        return retuned

    def _against_kept(self, scoring: Scoring, candidate: Candidate, costs: CostTable) -> Retuned:
        total = scoring.repricer([candidate.name]).totals(costs)[candidate.name]
        kept = self.scoring.repricer([self.kept]).totals(costs)[self.kept]
        regret, smaller = max(kept - total, Fraction(0)), min(abs(kept), abs(total))
        return Retuned(
            parameters={},
            policy=self.method.policy_name(self.model.name),
            threshold=candidate.threshold,
            description=describe(scoring.problem.at_work(candidate.final), scoring.problem.capacity, costs),
            total_cost=float(total),
            regret=float(regret),
            share=0.0 if not regret else float(regret / smaller) if smaller else None,
        )


def retuner(
    scoring: Scoring, kept: int, models: Sequence[ScoredModel], shortlist: Container[int]
) -> MethodRetuner | None:
    """Of the recommended method or, where that does not depend on the costs, of the best one that does.

    None if there is no score to tune.
    """
    candidates, own = scoring.candidates, scoring.candidates[kept]
    # Only a constrained rule still keeps the floors once it is tuned for other costs.
    has_floors = bool(scoring.problem.targets) and passes_targets(scoring, kept)
    refittable_rules = [
        (position, each.method)
        for position, each in enumerate(candidates)
        if each.method
        and (position in shortlist or each.kind == Calibrated.name)
        and (each.traits.keeps_floors if has_floors else each.traits.follows_costs)
    ]
    for saved in [own.saved] if own.saved else [] if refittable_rules else [x.saved for x in candidates if x.saved]:
        model = refittable(scoring.problem, saved)
        own_method = Calibrated() if saved.kind == Calibrated.name else refitting_method(saved.decider)
        method = Constrained() if has_floors else own_method
        if model and fit_candidate(method, model):
            return MethodRetuner(scoring, own.name, model, method)
    if not refittable_rules:
        return None

    def preference(rule: tuple[int, Method]) -> tuple[bool, bool, Fraction]:
        policy = scoring.policies[rule[0]]
        return rule[0] != kept, policy.model != own.model, getattr(policy, scoring.ranked_by)

    position, method = min(refittable_rules, key=preference)
    return MethodRetuner(scoring, own.name, next(x for x in models if x.name == candidates[position].model), method)
