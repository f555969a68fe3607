"""Applies the candidate policies to the judged rows, and prices what each did."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.allocation import Contender, allocate_all
from stakes.analysis.costing import pricing
from stakes.analysis.costing.moments import Moments, exact_sums, summed_by_kind, tally_moments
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
from stakes.core.results.policies import Charge
from stakes.core.terms import Term
from stakes.io.cases.layout import SEGMENT


@dataclass(frozen=True)
class Scoring:
    """Applies the candidate policies to the judged rows and prices them, in a pass that is taken on first use.

    A policy's position is its index in `candidates`.

    Attributes:
        fixed_costs: Each model's fixed cost.
        volume: The number of cases that costs are projected to, if any.
        on_tuning_rows: Whether the final rules are applied to the rows that tuned them instead.
        is_reported: Whether to tally all that the findings need: segments, higher moments and final rules. Under
            cross-validation the judged rows are the tuning rows, so each final rule whose cost there is unknown goes
            into the same pass, after the candidates.
        for_intervals: Whether to tally the higher moments even if it is not reported.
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
        """A map from a cross-validated candidate's position to the extra position in `moments` of its final rule.

        Such a candidate is judged by one rule for each fold. Its final rule, fitted to all the rows, is tallied as a
        further policy after the candidates, where a report needs figures that the fit did not give.
        """
        wanted = [
            i
            for i, x in enumerate(self.candidates)
            if self.is_reported and x.by_fold and not (x.fit.optimum and self._is_optimum_enough)
        ]
        return {position: place for place, position in enumerate(wanted, len(self.candidates))}

    @property
    def _is_optimum_enough(self) -> bool:
        """Whether the cost and counts that a threshold search recorded can spare a pass over the tuning rows.

        They cannot if there is a team or a price to pay, or a constraint to keep on average, which they do not record.
        """
        return not (self.problem.constraints.team or self.problem.constraints.on_average or self.problem.costs.prices)

    @cached_property
    def moments(self) -> Moments:
        """The weighted sums, by outcome and by each policy's action, from which all costs and their variances follow.

        The first use reads the rows: it decides every case under every policy, and fills any capacity or budget.
        """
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
        """Return a copy of this scoring without the candidate at this position, reusing the sums already tallied."""
        fewer = replace(self, candidates=[each for i, each in enumerate(self.candidates) if i != position])
        decisions = [each for i, each in enumerate(self.moments.decisions) if i != position]
        vars(fewer)["moments"] = replace(self.moments, decisions=decisions)
        return fewer

    def final_on_tuning_rows(self, position: int) -> tuple["Scoring", int]:
        """Return a scoring in which this candidate's final (deployed) rule decides the tuning rows, and its position.

        That is this scoring itself if it already holds those decisions.
        """
        if self.problem.splits.basis != "held-out" and (
            position in self.final_rules or not self.candidates[position].by_fold
        ):
            return self, self.final_rules.get(position, position)
        return self._on_tuning_rows[0], self._on_tuning_rows[1].index(position)

    @cached_property
    def _on_tuning_rows(self) -> tuple["Scoring", list[int]]:
        """A second scoring, in which final rules decide their tuning rows, and its candidates' positions in this one.

        Under constraints that are kept on average, it has every policy but hindsight. Otherwise it has only the fitted
        ones whose cost on those rows is not yet known.
        """
        positions = [
            position
            for position in self.choices
            for each in [self.candidates[position]]
            if self.problem.constraints.on_average
            or (each.is_learnt and not (each.fit.optimum and self._is_optimum_enough))
        ]
        candidates = [self.candidates[position] for position in positions]
        return Scoring(self.problem, candidates, self.fixed_costs, on_tuning_rows=True), positions

    @cached_property
    def people(self) -> list[int]:
        """The number of people that each candidate pays for, which is 0 without a team.

        That is the whole team or, if the team's size cannot change its decisions, just as many as it needs.
        """
        if (team := self.problem.constraints.team) is None:
            return [0] * len(self.candidates)

        def needed(position: int, decider: Decider) -> int:
            """Return the number of people that the candidate at this position, with this final rule, pays for.

            A rule that competes for the team's capacity pays for the whole team. Any other, such as past decisions,
            pays for as many as its busiest batch needs, but for no more than the team if overtime is allowed.
            """
            # The rule without a score could take any action, but pays no team for one that it never does.
            is_idle = self.candidates[position].kind == NO_SCORE and not self.moments.workload(position, team).any()
            if decider.asks_for(team) and not decider.rule.is_already_made and not is_idle:
                return team.people
            people = 0 if is_idle else people_needed(self.problem.decided_by(decider), decider.term)
            return people if team.overtime is None else min(people, team.people)

        return [needed(position, candidate.final) for position, candidate in enumerate(self.candidates)]

    def pay_of(self, people: int) -> Fraction:
        """Return the pay of this many people over all the batches of the scored rows."""
        team = self.problem.constraints.team
        return people * team.pay * denoised(self.problem.pool(self.moments.parts).batches) if team else Fraction(0)

    def moments_by(self, segment: Term) -> Moments:
        """Return the `moments` (every policy's weighted sums) broken down by a column of segments, such as region.

        The term `segment` gives each case's code in that column. The first such column is already in `moments`. Each
        other takes one pass over the rows, and is cached.
        """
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
        """Each policy's weighted sums as fractions, indexed by action, outcome and cost term (1, `amount` and so on).

        The candidates come first, and then any `final_rules`.
        """
        return [exact_sums(self.moments.sums(policy)) for policy in range(len(self.moments.decisions))]

    @cached_property
    def cases(self) -> Fraction:
        """The total weight of the scored cases, without floating-point noise."""
        return denoised(float(f"{self.moments.weight:.13g}"))

    @cached_property
    def policies(self) -> list[PolicyResult]:
        """Each candidate's cost, workload and measures, as yet without intervals or savings."""
        return [self._priced(position, position) for position in range(len(self.candidates))]

    def _priced(self, own: int, position: int) -> PolicyResult:
        """Return the cost and measures of the candidate at `own`, from the decisions at `position` in `moments`.

        The cost includes the charges and the model's fixed cost. The two positions differ only to price a
        cross-validated candidate's final rule, which is tallied as a further policy.
        """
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
            charges=[*self.moments.charges(position), Charge("pay", self.pay_of(self.people[own]))],
        )
        seen = self.moments.sums(position)[..., 0].sum(axis=1)
        shares = self.problem.decided_by(candidate.final).action_shares(seen, self.moments.parts)
        return replace(
            policy,
            metrics=self._with_unseen_flagged(policy.metrics, shares),
            action_shares=dict(zip(self.problem.costs.actions, map(denoised, shares.tolist()), strict=True)),
            action=self.problem.costs.actions[only]
            if isinstance(only := candidate.final.rule.term.constant, int)
            else None,
        )

    def _with_unseen_flagged(self, metrics: Metrics, shares: Array) -> Metrics:
        """Return the metrics with a flag rate that also counts any cases whose outcome was never seen.

        `shares` is each action's share of all the cases. Any action but the mildest is a flag.
        """
        if self.problem.unseen is None or self.problem.sides is None:
            return metrics
        return replace(metrics, flag_rate=denoised(1 - float(shares[self.problem.sides.order[0]])))

    @property
    def basis(self) -> Basis:
        """The way that the policies are judged: "held-out", "cross-validated" or "in-sample".

        It is "given" if no model is fitted and no rows are held out.
        """
        basis = self.problem.splits.basis
        return basis if self.problem.models or basis == "held-out" else "given"

    @cached_property
    def choices(self) -> list[int]:
        """The positions of the policies that someone could follow, which are all but hindsight."""
        return [position for position, each in enumerate(self.candidates) if not each.traits.is_hindsight]

    def positions_by_method(self, model: str | None) -> dict[str, int]:
        """Return the position of each rule that was fitted to this model here, by the name of its method."""
        return {each.kind: i for i, each in enumerate(self.candidates) if each.model == model and each.method}

    @property
    def ranked_by(self) -> str:
        """The field of a result that ranks the policies: "projected_cost" with a volume, and else "total_cost"."""
        return "projected_cost" if self.volume else "total_cost"

    def position(self, name: str) -> int:
        """Return the position of the candidate with this name."""
        return [candidate.name for candidate in self.candidates].index(name)

    def preferred(self, positions: Iterable[int], first: int, shortlist: Container[int]) -> int | None:
        """Return one of `positions`: `first` if among them, else the cheapest on the `shortlist`, else the cheapest.

        It is None if there are no positions.
        """
        return min(
            positions,
            key=lambda at: (at != first, at not in shortlist, getattr(self.policies[at], self.ranked_by)),
            default=None,
        )

    def running_cost(self, position: int) -> float:
        """Return this policy's cost per case, with overtime and prices, but without its fixed cost or a team's pay."""
        policy = self.policies[position]
        return float(((policy.total_cost or 0) - policy.fixed_cost - policy.staff_cost) / self.cases)

    def repricer(self, names: Sequence[str]) -> Repricer:
        """Return an object that prices the named policies' decisions, unchanged, under other costs."""
        entries = {
            policy.name: FixedPolicy.ranked_by(
                self.ranked_by,
                sums,
                cases=self.cases,
                volume=self.volume,
                fixed_cost=policy.fixed_cost,
                charges=policy.charges,
                baseline=policy.is_baseline,
            )
            for policy, sums in zip(self.policies, self.sums, strict=False)
            if policy.name in names
        }

        def retally(costs: CostTable) -> dict[str, Sums]:
            """Read the rows again for costs that use other per-case amounts, and return each policy's sums by its name.

            The decisions stay the same. The sums are by action, outcome and cost term.
            """
            retallied = zip(self.candidates, self.moments.retally(costs), strict=False)
            return {candidate.name: exact_sums(sums) for candidate, sums in retallied}

        return Repricer(self.problem.costs, self.problem.sides, self.problem.costs.cost_terms, entries, retally)

    def tunings(self) -> dict[str, tuple[Tuning, Metrics]]:
        """Return the cost and the measures of each fitted candidate's final rule on the rows that tuned it, by name."""
        problem = self.problem
        fitted = [candidate for candidate in self.candidates if candidate.is_learnt]
        cases = denoised(float(f"{problem.totals.sizes(problem.splits.tuning).sum():.13g}"))
        tunings = {}
        for candidate in fitted:
            if (optimum := candidate.fit.optimum) and self._is_optimum_enough:
                total = denoised(float(f"{optimum.cost:.12g}")) + self.fixed_costs.get(candidate.model or "", 0)
                metrics = pricing.metrics(problem.costs, exact_sums(optimum.sums), problem.sides, cases, None)
                shares = problem.action_shares(optimum.sums[..., 0].sum(axis=1), problem.splits.tuning)
                metrics = self._with_unseen_flagged(metrics, shares)
            else:
                scoring, place = self.final_on_tuning_rows(position := self.position(candidate.name))
                policy = scoring._priced(position if scoring is self else place, place)
                total, metrics = Fraction(policy.total_cost or 0), policy.metrics
            tuning = Tuning(cases, total, total / cases, candidate.shares_prices, candidate.shares_a_cut)
            tunings[candidate.name] = tuning, metrics
        return tunings

    def swaps(self, before: int, after: int) -> tuple[Swap, ...]:
        """Return the cases whose action changes from the policy at `before` to that at `after`, and what that saves.

        They are grouped by outcome and pair of actions. The saving is in the cases' own costs, without charges or
        fixed costs. Where tied cases share a capacity, as few as possible are taken to move.
        """
        moments, costs = self.moments, self.problem.costs
        old, new = moments.decisions[before], moments.decisions[after]
        firsts, kinds = moments.kinds([before, after])
        sums = summed_by_kind(moments.first, kinds)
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
