"""Candidates put to the judged rows, and what each then cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.costing import pricing
from stakes.analysis.costing.moments import Ledger, decimal, exact_sums, summed, take_ledger
from stakes.analysis.costing.pricing import Sums
from stakes.analysis.costing.repricing import Book, Entry
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Study
from stakes.core.costs import CostTable
from stakes.core.results import Metrics, PolicyResult, Swap, Tuning


@dataclass(frozen=True)
class Trial:
    """With `on_tuning_rows`, the final rules are put to the rows that tuned them instead."""

    study: Study
    candidates: Sequence[Candidate]
    fixed_costs: Mapping[str, Fraction] = field(default_factory=dict)
    volume: Fraction | None = None
    on_tuning_rows: bool = False

    @cached_property
    def ledger(self) -> Ledger:
        study, design = self.study, self.study.design
        parts = design.fits[-1] if self.on_tuning_rows else design.judged
        pool, allocations = study.pool(parts), []
        for candidate in self.candidates:
            deciders = [candidate.final] if self.on_tuning_rows else candidate.when_judged(design)
            allocations.append(allocate(deciders, len(study.costs.actions), study.capacity, pool))
        return take_ledger(study, parts, allocations)

    @cached_property
    def sums(self) -> list[Sums]:
        return [exact_sums(self.ledger.sums(policy)) for policy in range(len(self.candidates))]

    @cached_property
    def cases(self) -> Fraction:
        return decimal(float(f"{self.ledger.weight:.13g}"))

    @cached_property
    def policies(self) -> list[PolicyResult]:
        basis = self.study.design.basis
        return [
            pricing.account(
                self.study.costs,
                self.sums[position],
                self.study.sides,
                name=candidate.name,
                model=candidate.model,
                rule=candidate.kind,
                basis=basis if self.study.models or basis == "held-out" else "given",
                cases=self.cases,
                volume=self.volume,
                fixed_cost=self.fixed_costs.get(candidate.model or "", Fraction(0)),
                overtime_cost=decimal(float(self.ledger.overtime(position).sum())),
            )
            for position, candidate in enumerate(self.candidates)
        ]

    @property
    def ranked_by(self) -> str:
        return "projected_cost" if self.volume else "total_cost"

    def position(self, name: str) -> int:
        return [candidate.name for candidate in self.candidates].index(name)

    def running_cost(self, position: int) -> float:
        """Per case, without the fixed cost."""
        policy = self.policies[position]
        return float(((policy.total_cost or 0) - policy.fixed_cost) / self.cases)

    def book(self, names: Sequence[str]) -> Book:
        entries = {
            policy.name: Entry.ranked_by(
                self.ranked_by,
                sums,
                cases=self.cases,
                volume=self.volume,
                fixed_cost=policy.fixed_cost,
                overtime_cost=policy.overtime_cost,
                baseline=policy.rule == "always",
            )
            for policy, sums in zip(self.policies, self.sums, strict=True)
            if policy.name in names
        }

        def retally(costs: CostTable) -> dict[str, Sums]:
            found = zip(self.candidates, self.ledger.retally(costs), strict=True)
            return {candidate.name: exact_sums(sums) for candidate, sums in found}

        return Book(self.study.costs, self.study.sides, self.study.costs.basis, entries, retally)

    def tunings(self) -> dict[str, tuple[Tuning, Metrics]]:
        """Of each fitted candidate's final rule, on the rows that tuned it."""
        study = self.study
        fitted = [candidate for candidate in self.candidates if candidate.fitted]
        cases = decimal(float(f"{study.sizes(study.design.fits[-1]).sum():.13g}"))
        known = {
            each.name: (
                decimal(float(f"{each.tuned.cost:.12g}")) + self.fixed_costs.get(each.model or "", 0),
                pricing.metrics(study.costs, exact_sums(each.tuned.sums), study.sides, cases, None),
            )
            for each in fitted
            if each.tuned
        }
        trial, others = self, [candidate for candidate in fitted if candidate.name not in known]
        if study.design.basis != "in-sample":
            trial = Trial(study, others, self.fixed_costs, on_tuning_rows=True)
        if trial.candidates:
            known |= {policy.name: (Fraction(policy.total_cost or 0), policy.metrics) for policy in trial.policies}
        return {
            each.name: (Tuning(cases, total, total / cases), metrics)
            for each in fitted
            for total, metrics in [known[each.name]]
        }

    def swaps(self, before: int, after: int) -> tuple[Swap, ...]:
        """Where places are shared, as few cases as possible are taken to have moved."""
        ledger, costs = self.ledger, self.study.costs
        old, new = ledger.decisions[before], ledger.decisions[after]
        firsts, kinds = ledger.kinds([before, after])
        sums = summed(ledger.first, kinds)
        change = new.shares[new.patterns[firsts]] - old.shares[old.patterns[firsts]]
        left, joined = np.maximum(-change, 0), np.maximum(change, 0)
        joined /= np.maximum(joined.sum(axis=1, keepdims=True), 1e-300)
        swaps = []
        for outcome, label in enumerate(costs.outcomes):
            mine = ledger.outcomes[firsts] == outcome
            moved = np.einsum("ka,kb,kj->abj", left[mine], joined[mine], sums[mine])
            prices = self.study.coefficients[:, outcome]
            for a, b in np.argwhere(moved[..., 0] > 0):
                count, saving = float(moved[a, b, 0]), float((prices[a] - prices[b]) @ moved[a, b])
                swaps.append(Swap(costs.actions[a], costs.actions[b], label, decimal(count), decimal(saving)))
        return tuple(sorted(swaps, key=lambda swap: (costs.actions.index(swap.from_), costs.actions.index(swap.to))))
