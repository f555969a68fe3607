"""What tuning again for other costs would gain over keeping the recommended rule."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.analysis.evaluation.drift import refittable, refitted_kind
from stakes.analysis.evaluation.floors import passes_floors
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate, ModelRules
from stakes.core.costs import CostTable
from stakes.core.describe import describe
from stakes.core.errors import StakesError
from stakes.core.results import Retuned

_FITTED_TO_COSTS = ("tuned", "constrained", "expected-cost", "calibrated")
# Rules judged in one pass. More would split the cases into very many combinations of decisions.
_RULES_AT_ONCE = 8
# The search for how far each cost can move may judge this many rules, as far as the work allows.
_FEWEST_TRIES, _MOST_TRIES = 8, 120
_WORK = 5_000_000
_CAPACITY_PASSES = 4


@dataclass(frozen=True)
class Retuner:
    """Fits the `kind` of rule to `rules`' model under other costs, and judges it as `scoring` judged the `kept` one."""

    scoring: Scoring
    kept: str
    rules: ModelRules
    kind: str

    @property
    def tries(self) -> int:
        """How many rules the search may judge. It depends on the problem alone, so every engine gives one answer."""
        problem = self.scoring.problem
        cells = len(problem.costs.actions) * len(problem.costs.outcomes)
        work = max(problem.totals.cases.sum(), 2_000) * cells / 4 * (_CAPACITY_PASSES if problem.capacity else 1)
        return min(max(int(_WORK // work), _FEWEST_TRIES), _MOST_TRIES)

    def under(self, settings: Sequence[Mapping[str, Fraction]]) -> list[Retuned]:
        """At these values of the parameters."""
        tables = [self.scoring.problem.costs.with_values(values) for values in settings]
        found = zip(settings, self._judged(tables, exact=True), strict=True)
        return [replace(each, parameters=values) for values, each in found if each]

    def gains(self, tables: Sequence[CostTable]) -> list[float | None]:
        """As a share of the total. None where the costs are undefined."""
        return [None if each is None else each.gain for each in self._judged(tables, exact=False)]

    @property
    def gain_now(self) -> float:
        """At the stated costs, only a rule that was saved earlier can be bettered."""
        is_saved = self.scoring.candidates[self.scoring.position(self.kept)].saved
        return (self.gains([self.scoring.problem.costs])[0] or 0.0) if is_saved else 0.0

    def _judged(self, tables: Sequence[CostTable], *, exact: bool) -> list[Retuned | None]:
        found: list[Retuned | None] = [None] * len(tables)
        for start in range(0, len(tables), _RULES_AT_ONCE):
            fitted = {}
            for position, costs in enumerate(tables[start : start + _RULES_AT_ONCE], start):
                with suppress(StakesError):  # Such as a cost that divides by zero.
                    if candidate := self.rules.under(costs, exact=exact).fitted_as(self.kind):
                        fitted[position] = replace(candidate, name=str(position))
            scoring = replace(self.scoring, candidates=list(fitted.values()))
            for position, candidate in fitted.items():
                with suppress(StakesError):
                    found[position] = self._against_kept(scoring, candidate, tables[position])
        return found

    def _against_kept(self, scoring: Scoring, candidate: Candidate, costs: CostTable) -> Retuned:
        total = scoring.repricer([candidate.name]).totals(costs)[candidate.name]
        kept = self.scoring.repricer([self.kept]).totals(costs)[self.kept]
        regret, smaller = max(kept - total, Fraction(0)), min(abs(kept), abs(total))
        return Retuned(
            parameters={},
            policy=f"{self.rules.model.name} {self.kind}",
            threshold=candidate.bands.threshold if candidate.bands else None,
            description=describe(candidate.final, scoring.problem.capacity, costs, self.kind),
            total_cost=float(total),
            regret=float(regret),
            share=0.0 if not regret else float(regret / smaller) if smaller else None,
        )


def retuner(scoring: Scoring, kept: int, models: Sequence[ModelRules], eligible: Container[str]) -> Retuner | None:
    """Of the recommended method or, where that does not depend on the costs, of the best one that does.

    None if there is no score to tune.
    """
    candidates, own = scoring.candidates, scoring.candidates[kept]
    # Only a constrained rule still keeps the floors once it is tuned for other costs.
    has_floors = bool(scoring.problem.floors) and passes_floors(scoring, kept)
    kinds = ("constrained",) if has_floors else _FITTED_TO_COSTS
    methods = [i for i, each in enumerate(candidates) if each.kind in kinds and each.name in eligible]
    for saved in [own.saved] if own.saved else [] if methods else [each.saved for each in candidates if each.saved]:
        rules, kind = refittable(scoring.problem, saved), "constrained" if has_floors else refitted_kind(saved.decider)
        if rules and rules.fitted_as(kind):
            return Retuner(scoring, own.name, rules, kind)
    if not methods:
        return None

    def preference(position: int) -> tuple[bool, bool, Fraction]:
        policy = scoring.policies[position]
        return position != kept, policy.model != own.model, getattr(policy, scoring.ranked_by)

    best = candidates[min(methods, key=preference)]
    return Retuner(scoring, own.name, next(rules for rules in models if rules.model.name == best.model), best.kind)
