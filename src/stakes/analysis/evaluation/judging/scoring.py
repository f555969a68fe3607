"""Candidates put to the judged rows, and what each then cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.allocation import Contender, allocate_all
from stakes.analysis.costing import pricing
from stakes.analysis.costing.moments import Moments, exact_sums, summed, tally_moments
from stakes.analysis.costing.pricing import Sums
from stakes.analysis.costing.repricing import FixedPolicy, Repricer
from stakes.analysis.evaluation.judging.batches import people_needed
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.costs import CostTable
from stakes.core.decider import Decider
from stakes.core.numbers import denoised
from stakes.core.results import NO_SCORE, Basis, Metrics, PolicyResult, Swap, Tuning
from stakes.core.terms import Term
from stakes.io.cases.layout import SEGMENT


@dataclass(frozen=True)
class Scoring:
    """With `on_tuning_rows`, the final rules are put to the rows that tuned them instead.

    Under cross-validation the judged rows are the tuning rows. So a scoring that `is_reported` puts each final rule
    whose cost there is unknown into the same pass, after the candidates. Any other has no segments, and only
    `for_intervals` has more than the costs.
    """

    problem: Problem
    candidates: Sequence[Candidate]
    fixed_costs: Mapping[str, Fraction] = field(default_factory=dict)
    volume: Fraction | None = None
    on_tuning_rows: bool = False
    is_reported: bool = False
    for_intervals: bool = False

    @cached_property
    def final_rules(self) -> dict[int, int]:
        """By the position of a candidate, that of its final rule in `moments`."""
        wanted = [
            i
            for i, x in enumerate(self.candidates)
            if self.is_reported and x.by_fold and not (x.fit.optimum and self._knows_whole_cost)
        ]
        return {position: place for place, position in enumerate(wanted, len(self.candidates))}

    @property
    def _knows_whole_cost(self) -> bool:
        """Whether a fit's `optimum` tells all that is asked. It has neither pay nor what the constraints count."""
        return not (self.problem.constraints.team or self.problem.constraints.on_average)

    @cached_property
    def moments(self) -> Moments:
        problem, splits = self.problem, self.problem.splits
        parts = splits.tuning if self.on_tuning_rows else splits.judged
        rules = [[each.final] if self.on_tuning_rows else each.when_judged(splits) for each in self.candidates]
        rules += [[self.candidates[position].final] for position in self.final_rules]
        pool, actions = problem.pool(parts), len(problem.costs.actions)
        contenders = [Contender(each, problem.constraints) for each in rules]
        allocations = allocate_all(contenders, actions, pool, with_cutoffs=self.is_reported)
        return tally_moments(
            problem,
            parts,
            allocations,
            SEGMENT if self.is_reported else None,
            for_intervals=self.is_reported or self.for_intervals,
        )

    @property
    def moments_for_intervals(self) -> Moments:
        """The `moments`, for a caller that needs their variances. It raises if only the costs were tallied.

        The higher moments of such a scoring are all zero, which would pass for an interval of no width.
        """
        if not (self.is_reported or self.for_intervals):
            raise RuntimeError("This scoring tallies only costs. For intervals, make it with for_intervals=True.")
        return self.moments

    def without(self, position: int) -> "Scoring":
        """The same without one candidate, and with no pass taken again."""
        fewer = replace(self, candidates=[each for i, each in enumerate(self.candidates) if i != position])
        decisions = [each for i, each in enumerate(self.moments.decisions) if i != position]
        vars(fewer)["moments"] = replace(self.moments, decisions=decisions)
        return fewer

    def final_on_tuning_rows(self, position: int) -> tuple["Scoring", int]:
        """Where to find what a candidate's final rule does on the rows that tune: a scoring, and its place in that."""
        if self.problem.splits.basis != "held-out" and (
            position in self.final_rules or not self.candidates[position].by_fold
        ):
            return self, self.final_rules.get(position, position)
        return self._on_tuning_rows[0], self._on_tuning_rows[1].index(position)

    @cached_property
    def _on_tuning_rows(self) -> tuple["Scoring", list[int]]:
        """Of the candidates that are asked about, and their positions."""
        positions = [
            position
            for position in self.choices
            for each in [self.candidates[position]]
            if self.problem.constraints.on_average
            or (each.is_learnt and not (each.fit.optimum and self._knows_whole_cost))
        ]
        candidates = [self.candidates[position] for position in positions]
        return Scoring(self.problem, candidates, self.fixed_costs, on_tuning_rows=True), positions

    @cached_property
    def people(self) -> list[int]:
        """By candidate, with a team: all of it, or just those that it needs if the team's size cannot move it."""
        if (team := self.problem.constraints.team) is None:
            return [0] * len(self.candidates)

        def needed(position: int, decider: Decider) -> int:
            # The rule without a score could take any action, but pays no team for one that it never does.
            is_idle = self.candidates[position].kind == NO_SCORE and not self.moments.workload(position, team).any()
            if decider.asks_for(team) and not decider.rule.is_already_made and not is_idle:
                return team.people
            people = 0 if is_idle else people_needed(self.problem.decided_by(decider), decider.term)
            return people if team.overtime is None else min(people, team.people)

        return [needed(position, candidate.final) for position, candidate in enumerate(self.candidates)]

    def pay_of(self, people: int) -> Fraction:
        """For the rows that are scored."""
        team = self.problem.constraints.team
        return people * team.pay * denoised(self.problem.pool(self.moments.parts).batches) if team else Fraction(0)

    def moments_by(self, segment: Term) -> Moments:
        """Each further column of segments takes a pass of its own, since together they would multiply the cells."""
        if segment.value == SEGMENT.value:
            return self.moments_for_intervals
        if segment.value not in self._moments_by_column:
            allocations = [decisions.allocation for decisions in self.moments.decisions]
            self._moments_by_column[segment.value] = tally_moments(
                self.problem, self.moments.parts, allocations, segment
            )
        return self._moments_by_column[segment.value]

    @cached_property
    def _moments_by_column(self) -> dict[object, Moments]:
        """The cache of `moments_by`, so that steps which ask for the same column share one pass."""
        return {}

    @cached_property
    def sums(self) -> list[Sums]:
        return [exact_sums(self.moments.sums(policy)) for policy in range(len(self.moments.decisions))]

    @cached_property
    def cases(self) -> Fraction:
        return denoised(float(f"{self.moments.weight:.13g}"))

    @cached_property
    def policies(self) -> list[PolicyResult]:
        return [self._priced(position, position) for position in range(len(self.candidates))]

    def _priced(self, own: int, position: int) -> PolicyResult:
        """The candidate at `own`, with the decisions at `position`."""
        candidate = self.candidates[own]
        policy = pricing.price_policy(
            self.problem.costs,
            self.sums[position],
            self.problem.sides,
            name=candidate.name,
            model=candidate.model,
            rule=candidate.kind,
            basis=self.basis,
            cases=self.cases,
            volume=self.volume,
            fixed_cost=self.fixed_costs.get(candidate.model or "", Fraction(0)),
            overtime_cost=denoised(float(self.moments.overtime(position).sum())),
            staff_cost=self.pay_of(self.people[own]),
        )
        seen = self.moments.sums(position)[..., 0].sum(axis=1)
        shares = self.problem.decided_by(candidate.final).action_shares(seen, self.moments.parts)
        return replace(
            policy,
            metrics=self._of_all_cases(policy.metrics, shares),
            action_shares=dict(zip(self.problem.costs.actions, map(denoised, shares.tolist()), strict=True)),
            action=self.problem.costs.actions[only]
            if isinstance(only := candidate.final.rule.term.constant, int)
            else None,
        )

    def _of_all_cases(self, metrics: Metrics, shares: Array) -> Metrics:
        """The share that is flagged counts the cases without outcomes too."""
        if self.problem.unseen is None or self.problem.sides is None:
            return metrics
        return replace(metrics, flag_rate=denoised(1 - float(shares[self.problem.sides.order[0]])))

    @property
    def basis(self) -> Basis:
        basis = self.problem.splits.basis
        return basis if self.problem.models or basis == "held-out" else "given"

    @cached_property
    def choices(self) -> list[int]:
        """The positions of the policies that someone could follow."""
        return [position for position, each in enumerate(self.candidates) if not each.traits.is_hindsight]

    def of_model(self, model: str | None) -> dict[str, int]:
        """By the name of its method, the position of each of the model's own rules."""
        return {each.kind: i for i, each in enumerate(self.candidates) if each.model == model and each.method}

    @property
    def ranked_by(self) -> str:
        return "projected_cost" if self.volume else "total_cost"

    def position(self, name: str) -> int:
        return [candidate.name for candidate in self.candidates].index(name)

    def running_cost(self, position: int) -> float:
        """Per case, without the fixed cost or any pay."""
        policy = self.policies[position]
        return float(((policy.total_cost or 0) - policy.fixed_cost - policy.staff_cost) / self.cases)

    def repricer(self, names: Sequence[str]) -> Repricer:
        entries = {
            policy.name: FixedPolicy.ranked_by(
                self.ranked_by,
                sums,
                cases=self.cases,
                volume=self.volume,
                fixed_cost=policy.fixed_cost,
                running_cost=policy.overtime_cost + policy.staff_cost,
                baseline=policy.is_baseline,
            )
            for policy, sums in zip(self.policies, self.sums, strict=False)
            if policy.name in names
        }

        def retally(costs: CostTable) -> dict[str, Sums]:
            retallied = zip(self.candidates, self.moments.retally(costs), strict=False)
            return {candidate.name: exact_sums(sums) for candidate, sums in retallied}

        return Repricer(self.problem.costs, self.problem.sides, self.problem.costs.cost_terms, entries, retally)

    def tunings(self) -> dict[str, tuple[Tuning, Metrics]]:
        """Of each fitted candidate's final rule, on the rows that tuned it."""
        problem = self.problem
        fitted = [candidate for candidate in self.candidates if candidate.is_learnt]
        cases = denoised(float(f"{problem.totals.sizes(problem.splits.tuning).sum():.13g}"))
        tunings = {}
        for candidate in fitted:
            if (optimum := candidate.fit.optimum) and self._knows_whole_cost:
                total = denoised(float(f"{optimum.cost:.12g}")) + self.fixed_costs.get(candidate.model or "", 0)
                metrics = pricing.metrics(problem.costs, exact_sums(optimum.sums), problem.sides, cases, None)
                shares = problem.action_shares(optimum.sums[..., 0].sum(axis=1), problem.splits.tuning)
                metrics = self._of_all_cases(metrics, shares)
            else:
                scoring, place = self.final_on_tuning_rows(position := self.position(candidate.name))
                policy = scoring._priced(position if scoring is self else place, place)
                total, metrics = Fraction(policy.total_cost or 0), policy.metrics
            tunings[candidate.name] = Tuning(cases, total, total / cases), metrics
        return tunings

    def swaps(self, before: int, after: int) -> tuple[Swap, ...]:
        """Where places are shared, as few cases as possible are taken to have moved."""
        moments, costs = self.moments, self.problem.costs
        old, new = moments.decisions[before], moments.decisions[after]
        firsts, kinds = moments.kinds([before, after])
        sums = summed(moments.first, kinds)
        change = new.shares[new.patterns[firsts]] - old.shares[old.patterns[firsts]]
        left, joined = np.maximum(-change, 0), np.maximum(change, 0)
        joined /= np.maximum(joined.sum(axis=1, keepdims=True), tolerances.TINY)
        swaps = []
        for outcome, label in enumerate(costs.outcomes):
            mine = moments.outcomes[firsts] == outcome
            moved = np.einsum("ka,kb,kj->abj", left[mine], joined[mine], sums[mine])
            prices = self.problem.coefficients[:, outcome]
            for a, b in np.argwhere(moved[..., 0] > 0):
                count, saving = float(moved[a, b, 0]), float((prices[a] - prices[b]) @ moved[a, b])
                swaps.append(Swap(costs.actions[a], costs.actions[b], label, denoised(count), denoised(saving)))
        return tuple(sorted(swaps, key=lambda swap: (costs.actions.index(swap.from_), costs.actions.index(swap.to))))
