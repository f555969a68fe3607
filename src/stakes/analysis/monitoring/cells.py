"""Adds up the monitored cases in one pass, and works out what each set of like cases counts for.

A *slice* is a period or a segment. A *cell* is the cases that agree in slice, band of the score, batch, decisions and
outcome, and in what is known of them. Every figure of `monitor` is a sum over cells.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.places import Allocation
from stakes.analysis.costing.moments import Moments, tally_moments
from stakes.analysis.monitoring.reference import Reference
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.labels import find_label
from stakes.core.terms import Term

_MANY_DUE = 30
# A period is judged by its outcomes only if at most this share of its cases lack one.
MOST_MISSING = 0.05
OWN, DONE = 0, -1  # the positions of the policy's own decisions, and of those that were really made


@dataclass(frozen=True)
class Monitored:
    """These are the cases on which a saved policy is monitored, with what is known of each.

    A test that is None holds for no case.

    Attributes:
        allocations: The policy's own decisions and then, if the cases record them, those that were really made.
        lacks_outcome: The test that a case has no outcome. The problem gives such a case the commonest.
        lacks_amount: The test that a case lacks a column that the costs read under its outcome.
        is_unforeseeable: The test that a case lacks a column that its predicted cost reads.
        seen: The only actions whose cases have outcomes. Empty if all have.
        is_audited: The test that a case with another action was drawn for an audit, if it has an outcome.
        lists_everyone: Whether the cases that an audited row stands for have rows of their own too.
    """

    problem: Problem
    reference: Reference
    allocations: tuple[Allocation, ...]
    lacks_outcome: Term | None = None
    lacks_amount: Term | None = None
    is_unforeseeable: Term | None = None
    seen: tuple[int, ...] = ()
    is_audited: Term | None = None
    lists_everyone: bool = False

    @property
    def is_evidence(self) -> Term | None:
        """The test that a case's outcome counts, as `Cells.observed` has it, or None if every case's does."""
        faults = [x for x in (self.lacks_outcome, self.lacks_amount, self.reference.is_unpromised) if x is not None]
        is_sound = terms.where(terms.fold("or", faults), 0, 1) > 0 if faults else None
        if not self.seen:
            return is_sound
        # A code past those of the actions is of a tie for a last place.
        codes = self.allocations[DONE].key
        is_seen = terms.lookup(codes.term, np.isin(range(codes.size or 1), self.seen).astype(np.intp)) > 0
        return (is_seen if self.is_audited is None else is_seen | self.is_audited) & is_sound

    @property
    def mildest(self) -> int | None:
        """The position of the action that does not flag a case, or None with more than two outcomes."""
        return self.reference.mildest(self.problem)

    def cells(self, slices: Key) -> "Cells":
        """Take a pass to add up the cases by `slices`. The cells are of the decisions that were really made."""
        problem, bands = self.problem, self.reference.bands
        tests = [
            self.lacks_outcome,
            self.lacks_amount,
            self.is_unforeseeable,
            self.is_audited,
            self.reference.is_unpromised,
        ]
        flags = [terms.number(0) if test is None else terms.where(test, 1, 0) for test in tests]
        shape = (slices.size or 1, bands.size, *(1 if test is None else 2 for test in tests))
        code = slices.term
        for size, term in zip(shape[1:], [bands.term(self.reference.spec.decider.knock_outs), *flags], strict=True):
            code = code * size + term
        moments = tally_moments(problem, problem.splits.judged, self.allocations, Key(code, int(np.prod(shape))))
        # A formula may have divided by an amount that has yet to come. Such cells' amounts count for nothing.
        finite = {name: np.nan_to_num(getattr(moments, name), posinf=0, neginf=0) for name in ("second", "third")}
        slice_, band, *marks = np.unravel_index(moments.segments, shape)
        moments = replace(moments, second=finite["second"], third=finite["third"])
        no_outcome, no_amount, unforeseeable, is_audited, is_unpromised = (each > 0 for each in marks)
        return Cells(
            self, moments, shape[0], slice_, band, no_outcome, no_amount, unforeseeable, is_audited, ~is_unpromised
        )


@dataclass(frozen=True)
class Cells:
    """These are the sums of the monitored cases. Each array has an entry for each cell of the `moments`.

    `population`, `observed` and `costed` are factors on a cell's sums, which say what it counts for in each kind of
    figure. `policy` is OWN or DONE.
    """

    monitored: Monitored
    moments: Moments
    size: int  # the number of slices
    slices: Array
    bands: Array
    lacks_outcome: Array
    lacks_amount: Array
    is_unforeseeable: Array
    is_audited: Array
    is_promised: Array
    policy: int = DONE

    @cached_property
    def own(self) -> "Cells":
        """The same cells under the policy's own decisions."""
        return self if len(self.moments.decisions) == 1 else replace(self, policy=OWN)

    @cached_property
    def has_outcome(self) -> Array:
        """Whether each cell's cases have their outcome, and the amounts that it needs."""
        return np.asarray(~self.lacks_outcome & ~self.lacks_amount)

    def total(self, values: Array) -> Array:
        """Add up values by slice, from shape (cells, ...) to (slices, ...)."""
        columns = [np.bincount(self.slices, column, self.size) for column in values.reshape(len(values), -1).T]
        return np.stack(columns, axis=-1).reshape(self.size, *values.shape[1:])

    @property
    def weights(self) -> Array:
        """The sum of each cell's weights."""
        return self.moments.weights

    @property
    def squares(self) -> Array:
        """The sum of each cell's squared weights, from which variances follow."""
        return self.moments.second[:, 0, 0]

    @cached_property
    def actions(self) -> Array:
        """The share of each cell's cases that get each action, which is 0 or 1 unless they tie at a capacity."""
        decisions = self.moments.decisions[self.policy]
        return np.asarray(decisions.shares[decisions.patterns])

    @cached_property
    def population(self) -> Array:
        """The factor that counts every case once. An audited row counts for itself if the others have rows too."""
        return np.where(self.is_audited & self.monitored.lists_everyone, self.moments.cases / self.weights, 1.0)

    @cached_property
    def promised(self) -> Array:
        """The factor that counts once each case that the promise covers."""
        return np.asarray(self.population * self.is_promised)

    @cached_property
    def needs_outcome(self) -> Array:
        """Whether each cell's cases should have outcomes once they are mature."""
        seen = list(self.monitored.seen)
        return np.asarray(self.is_promised & (self.actions[:, seen].sum(axis=1) == 1 if seen else True))

    @cached_property
    def is_complete(self) -> Array:
        """Whether nearly all of each slice's cases that should have outcomes do have them.

        One outcome often comes sooner than the other, so the cases of any other slice are no fair sample, unless the
        user vouches that no more will come.
        """
        due = self.moments.cases * self.needs_outcome
        allowed = 1 if self.moments.problem.outcomes_complete else MOST_MISSING
        lacking = self.total(due * ~self.has_outcome)
        return np.asarray((lacking <= allowed * self.total(due)) & ((lacking < self.total(due)) | (lacking == 0)))

    @cached_property
    def is_audit(self) -> Array:
        """Whether each cell is of the audit of an action whose outcomes are otherwise unseen."""
        is_unseen = self.actions[:, list(self.monitored.seen)].sum(axis=1) == 0
        return np.asarray(self.is_audited & is_unseen & self.has_outcome & self.is_promised)

    @cached_property
    def observed(self) -> Array:
        """The factor that counts the cases whose outcome is evidence, with the audited ones at their weights."""
        return np.where(self.is_audit, 1.0, self.population * self.needs_outcome * self.has_outcome)

    @cached_property
    def _by_action(self) -> tuple[Array, Array]:
        """The weight of the promised cases and of the observed ones, each by slice and action."""
        promised, observed = (
            self.total(self.actions * (x * self.weights)[:, None]) for x in (self.promised, self.observed)
        )
        return promised, observed

    @cached_property
    def is_known(self) -> Array:
        """Whether the outcomes of each action's cases are known, or can be estimated, by slice and action."""
        promised, observed = self._by_action
        is_known = (observed > 0) | (promised == 0)
        is_known[:, self.absent_actions if self.lacks_other_actions else []] = False
        return np.asarray(is_known)

    @cached_property
    def absent_actions(self) -> list[int]:
        """The actions that no case got, although the policy's shares would give each to very many."""
        due = self.monitored.reference.action_shares * self.moments.cases.sum()
        return [int(action) for action in np.flatnonzero(~self.actions.any(axis=0) & (due >= _MANY_DUE))]

    @property
    def lacks_other_actions(self) -> bool:
        """Whether the file seems to hold only the cases whose outcomes are seen."""
        seen, actions = self.monitored.seen, range(self.actions.shape[1])
        unseen = {action for action in actions if action not in seen and self.monitored.reference.action_shares[action]}
        return bool(seen and unseen) and unseen <= set(self.absent_actions)

    @cached_property
    def representing(self) -> Array:
        """The factor by which the observed cases stand for all those of their slice that got the same action."""
        if not self.monitored.seen:
            return self.observed
        promised, observed = self._by_action
        stretch = promised / np.where(observed > 0, observed, np.inf)
        return np.asarray(self.observed * (stretch[self.slices] * self.actions).sum(axis=1))

    @cached_property
    def costed(self) -> Array:
        """The factor that gives the whole cost. It is zero throughout a slice for which that cannot be known.

        An action that costs the same whatever happens needs no outcomes.
        """
        coefficients, seen = self.moments.problem.coefficients, self.monitored.seen
        is_certain = (coefficients == coefficients[:, :1]).all(axis=(1, 2))
        is_certain &= [bool(seen) and action not in seen for action in range(len(is_certain))]
        is_whole = (self.is_known | is_certain).all(axis=1) & self._by_action[1].any(axis=1)
        is_whole &= not self.lacks_other_actions
        needs_none = self.actions[:, is_certain].sum(axis=1)
        # A cell that ties between such an action and another adds only its share of the first.
        factor = np.where(needs_none > 0, self.promised * needs_none, self.representing)
        return np.asarray(factor * is_whole[self.slices])

    @cached_property
    def prices(self) -> Array:
        """What one case of each cell really cost, with its charges, as coefficients on the cost terms."""
        return self._with_charges(self.moments.own_prices(self.policy))

    def _with_charges(self, prices: Array) -> Array:
        """Return these coefficients on the cost terms, with each case's overtime and the prices of its scores added."""
        prices = prices.copy()
        prices[:, 0] += self.moments.charged(self.policy) / self.weights
        return prices

    @cached_property
    def chances(self) -> Array:
        """The chance of each outcome that the scores give each cell's cases, with shape (cells, outcomes).

        For a policy that predicts nothing, they are the outcomes' promised shares.
        """
        reference = self.monitored.reference
        if reference.rates is not None:
            return np.asarray(np.einsum("ca,ayc->cy", self.own.actions, reference.rates[:, :, self.bands]))
        if self._by_policy is not None:
            return np.asarray(self._by_policy[:, : len(reference.outcome_shares)] / self.weights[:, None])
        return np.tile(reference.outcome_shares, (len(self.weights), 1))

    @cached_property
    def _by_policy(self) -> Array | None:
        """The sums of each outcome's probability, and then of each action's expected cost, as the policy gives them.

        They stand in for a profile, and take a pass. None if the policy has a profile, or no probabilities.
        """
        problem, pricing = self.moments.problem, self.monitored.reference.spec.decider.pricing
        if pricing is None or self.monitored.reference.rates is not None:
            return None
        places = (find_label(outcome, pricing.costs.outcomes) or 0 for outcome in problem.costs.outcomes)
        chances = [terms.clip(pricing.probabilities.by_outcome[place], 0.0, 1.0) for place in places]
        weight = problem.population.weight(self.moments.parts)
        sums = [weight * term for term in (*chances, *pricing.unpriced.expected)]
        [tally] = problem.table.tally(Query(self.moments.keys, sums, (), problem.among(self.moments.parts)))
        return tally.sums.T

    @cached_property
    def expected_prices(self) -> Array | None:
        """What the scores predict that one case of each cell costs, as `prices` does. None if they predict nothing."""
        reference, coefficients = self.monitored.reference, self.moments.problem.coefficients
        prices = np.zeros(self.moments.first.shape)
        if self._by_policy is not None:
            prices[:, 0] = (self._by_policy[:, -len(coefficients) :] * self.actions).sum(axis=1) / self.weights
        elif reference.mean_costs is None:
            return None
        else:
            prices[:, 0] = ((self.actions @ reference.mean_costs) * self.chances).sum(axis=1)
        if (scaled := reference.foreseen_prices) is not None:
            by_amounts = np.einsum("ca,cy,ayj->cj", self.actions, self.chances, scaled, optimize=True)
            prices = np.where(self.is_unforeseeable[:, None], prices, by_amounts)
        return self._with_charges(prices)

    def money(self, prices: Array, factor: Array) -> tuple[Array, Array]:
        """Return each slice's weight, and its total at these `prices`, under a `factor` on the cells."""
        return self.total(factor * self.weights), self.total(factor * (prices * self.moments.first).sum(axis=1))

    def variances(self, deviations: Array, factor: Array) -> Array:
        """Return the variance of each slice's total, from its cells' prices less a mean, under a `factor`."""
        scaled = deviations * factor[:, None]
        return np.asarray(self.total(np.einsum("cj,cjk,ck->c", scaled, self.moments.second, scaled)).clip(min=0))

    def deviations(self, prices: Array, means: Array) -> Array:
        """Return the `prices` of each cell less the mean cost of its slice."""
        deviations = prices.copy()
        deviations[:, 0] -= means[self.slices]
        return deviations

    def merged(self, is_chosen: Array) -> "Cells":
        """Return the cells in two slices: those of the chosen slices first, and then the rest.

        Each cell counts for what it did in its own slice.
        """
        merged = replace(self, size=2, slices=np.where(is_chosen[self.slices], 0, 1))
        vars(merged).update({name: getattr(self, name) for name in ("representing", "costed", "chances", "_by_policy")})
        vars(merged)["is_known"] = np.array([self.is_known[x].all(axis=0) for x in (is_chosen, ~is_chosen)])
        return merged
