"""Reads from a saved policy what later cases are compared with: its promise and, if it has one, its profile."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stakes.backends.table import Array
from stakes.core.constraints import Target, Usage
from stakes.core.costs import CostTable
from stakes.core.expression import Call, names
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.labels import find_label
from stakes.core.policy import PolicySpec
from stakes.core.profile import ScoreBands
from stakes.core.stand_ins import StandIns, with_stand_ins
from stakes.core.terms import Term

if TYPE_CHECKING:  # `apply` reads a reference too, and needs no problem.
    from stakes.analysis.problem.problem import Problem

TENTHS = np.arange(1, 10) / 10


@dataclass(frozen=True)
class Reference:
    """This is the cases behind a saved policy's promise, as arrays with the outcomes in the order of `costs`.

    An array that needs the profile is None without one.
    """

    spec: PolicySpec
    costs: CostTable

    @cached_property
    def _order(self) -> list[int]:
        """The position in the policy's own outcomes of each outcome of the costs."""
        return [find_label(outcome, self.spec.costs.outcomes) or 0 for outcome in self.costs.outcomes]

    @property
    def bands(self) -> ScoreBands:
        """The bands of the score. Without a profile, all cases are in one."""
        profile = self.spec.promise.profile
        return profile.bands if profile else ScoreBands()

    @property
    def is_unpromised(self) -> Term | None:
        """The test that a case is of the kind whose outcomes were never seen, which the promise does not cover."""
        rules = self.spec.decider.knock_outs.rules
        return rules[-1].holds if self.spec.promise.unobserved_share and rules else None

    @cached_property
    def cases(self) -> Array | None:
        """The weight of the cases, with shape (actions, outcomes, bands)."""
        profile = self.spec.promise.profile
        return np.array(profile.cases)[:, self._order] if profile else None

    @cached_property
    def rates(self) -> Array | None:
        """Each outcome's rate among the cases of one action and band, with shape (actions, outcomes, bands)."""
        return None if self.cases is None else rates_of(self.cases)

    def mildest(self, problem: "Problem") -> int | None:
        """Return the position of the action that does not flag a case, or None with more than two outcomes.

        Only without a profile does it go by the problem's cases, whose amounts may have yet to come.
        """
        profile = self.spec.promise.profile
        return profile.mildest if profile and profile.mildest is not None else problem.labels.mildest

    @property
    def predicts(self) -> bool:
        """Whether the policy has a way to tell each case's chances from its score."""
        return self.cases is not None or self.spec.decider.pricing is not None

    @cached_property
    def mean_costs(self) -> Array | None:
        """What a case cost, by action and outcome."""
        profile = self.spec.promise.profile
        return np.array(profile.mean_costs)[:, self._order] if profile else None

    @cached_property
    def foreseen_prices(self) -> Array | None:
        """What a case is foreseen to cost at its own amounts, as coefficients by action, outcome and cost term.

        It is None if the mean costs must serve.
        """
        profile = self.spec.promise.profile
        if profile is None or self.mean_costs is None or not self.costs.columns:
            return None
        factors = np.array(profile.cost_factors)[:, self._order, None]
        return np.asarray(foreseeable(self.costs, profile.stand_ins, self.mean_costs) * factors)

    @cached_property
    def outcome_shares(self) -> Array:
        """Each outcome's share of the cases."""
        return np.array(self.spec.promise.outcome_shares)[self._order]

    @cached_property
    def action_shares(self) -> Array:
        """Each action's share of all the cases, under the saved rule itself where the profile tells that."""
        if self.cases is None or self.spec.promise.unobserved_share:
            return np.array(self.spec.promise.action_shares)
        return np.asarray(self.cases.sum(axis=(1, 2)) / self.cases.sum())

    @cached_property
    def weight_of_one(self) -> Array:
        """By outcome, the weight that one independent case stood for."""
        profile = self.spec.promise.profile
        return np.array(profile.weight_of_one)[self._order] if profile else np.ones(len(self._order))

    @property
    def independent_cases(self) -> float:
        """The number of plain, independent cases that would tell as much as those behind the promise."""
        return self.spec.promise.cases / float(self.outcome_shares @ self.weight_of_one)

    @property
    def cost_error(self) -> float:
        """The standard error of the promised cost, going by the upper end of its interval."""
        promise = self.spec.promise
        return 0.0 if promise.high is None else (promise.high - promise.cost_per_case) / NORMAL_QUANTILE

    @property
    def predicted_variance(self) -> float:
        """The variance of one case's predicted cost, as far as its band and action show it. Zero without a profile."""
        if self.cases is None or self.rates is None or self.mean_costs is None:
            return 0.0
        costs, weights = np.einsum("ayb,ay->ab", self.rates, self.mean_costs), self.cases.sum(axis=1)
        return float(np.average((costs - np.average(costs, weights=weights)) ** 2, weights=weights))

    @property
    def cost_scale(self) -> float:
        """The size of the cost per case, of which a change that matters is a share.

        Where gains offset the losses, it is the losses alone if they are larger, since the net may be near zero.
        """
        net = abs(self.spec.promise.cost_per_case)
        if self.cases is None or self.mean_costs is None:
            return net
        return max(net, float((self.cases.sum(axis=2) * np.maximum(self.mean_costs, 0)).sum() / self.cases.sum()))

    def in_tenths(self, by_band: Array) -> Array:
        """Add up the last axis, of the bands, into the tenths of the scores and a last entry for knocked-out cases."""
        assert self.cases is not None
        scored = self.cases.sum(axis=(0, 1))[:-1]
        gaps = nearest_positions(np.cumsum(scored)[:-1] / (scored.sum() or 1), TENTHS)
        return np.add.reduceat(by_band, [0, *(gap + 1 for gap in gaps), len(scored)], axis=-1)

    def rate(self, target: Target) -> tuple[float, float]:
        """Return the target's rate under the saved rule, and the number of independent cases that it rests on.

        The rate is the bound itself if no case counted towards it, or if the policy does not tell.
        """
        if not needs_outcomes(target):
            share = sum(self.action_shares[each.action] for each in target.usage)
            return float(share), self.independent_cases
        if self.cases is not None:
            table = self.cases.sum(axis=2)
            used, among = (table * marks(each, table.shape) for each in (target.usage, target.among))
            if among.any():
                rate = used.sum() / among.sum()
                return float(rate), float(among.sum() ** 2 / (among @ self.weight_of_one).sum())
        return float(target.bound), self.independent_cases * float(self.outcome_shares.min())


def foreseeable(costs: CostTable, stand_ins: StandIns, mean_costs: Array) -> Array:
    """Return the coefficients of the costs on their own terms, without those that are known only after the outcome.

    A cell whose stand-ins cannot be put in those terms has its mean cost.
    """
    known = {term for term in costs.cost_terms if not any(x in stand_ins for x in names(Call("*", term)))}
    foreseen = with_stand_ins(costs, stand_ins)
    coefficients = np.array(foreseen.coefficients(costs.cost_terms), float)
    for action, outcome in costs.positions():
        if not foreseen.expanded[action][outcome].keys() <= known:
            coefficients[action, outcome] = np.eye(len(costs.cost_terms))[0] * mean_costs[action, outcome]
    return coefficients


def needs_outcomes(target: Target) -> bool:
    """Return whether the target's rate depends on the outcomes, as a share of the cases does not."""
    return any(each.outcome is not None for each in (*target.usage, *target.among))


def marks(usage: tuple[Usage, ...], shape: tuple[int, ...]) -> Array:
    """Return a table by action and outcome, with 1 for the cases that `usage` counts and 0 for the others."""
    table = np.zeros(shape)
    for each in usage:
        table[each.action, slice(None) if each.outcome is None else each.outcome] = 1
    return table


def nearest_positions(shares: Array, wanted: Array) -> list[int]:
    """Return the distinct positions, rising, of the `shares` that are nearest to each of those `wanted`."""
    return sorted({int(np.abs(shares - each).argmin()) for each in wanted}) if len(shares) else []


def rates_of(cases: Array) -> Array:
    """Return each outcome's rate by action and band, from a profile's `cases`. Both are (actions, outcomes, bands).

    An action that had no case in a band takes the band's rates, and an empty band takes those of all the cases.
    """
    by_band = cases.sum(axis=0)
    by_band = np.where(by_band.sum(axis=0) > 0, by_band, cases.sum(axis=(0, 2))[:, None])
    known = np.where(cases.sum(axis=1, keepdims=True) > 0, cases, by_band)
    return np.asarray(known / known.sum(axis=1, keepdims=True))
