"""Saved policies can be brought into an evaluation, and this module gives the defaults that they carry."""

from collections.abc import Container, Sequence
from dataclasses import replace
from fractions import Fraction
from os import fspath

from stakes.api.policy import load_policy
from stakes.api.types import Path
from stakes.core.arguments import Arg
from stakes.core.constraints import NO_CONSTRAINTS, Constraints, Target
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.knock_outs import KnockOuts
from stakes.core.label_maps import LabelMap, map_of
from stakes.core.labels import find_label, label_key
from stakes.core.policy import PolicySpec


class SavedPolicies:
    """The saved policies of one evaluation, which may be none.

    `labelled` pairs each with its file's path or its own name, and `specs` has just the policies.
    """

    def __init__(self, given: Sequence[Path | PolicySpec]) -> None:
        """Load those of the policies that are given as paths."""
        self.labelled = [(each.name, each) if isinstance(each, PolicySpec) else _load(each) for each in given]
        self.specs = [spec for _, spec in self.labelled]

    @property
    def columns(self) -> list[str]:
        """The numeric columns that the policies read, scores included."""
        return [name for spec in self.specs for name in (*(s.column for s in spec.scores), *spec.numeric_columns)]

    def costs(self, stated: CostTable | None) -> CostTable:
        """Return the stated costs or else the saved policies' own, with the actions in the order that the policies use.

        Raise if there are neither, if the actions do not match, or if none are stated and the policies' costs differ.
        """
        if not self.specs:
            if stated is None:
                raise StakesError(
                    "State the costs, as in Costs.binary(fp=1, fn=5). Neither error cost has a default. Without them, "
                    f"{Arg.SHOW} gives tables such as gains and cutoffs, but no rule."
                )
            return stated
        own = self.specs[0].costs
        if len({tuple(map(label_key, spec.costs.actions)) for spec in self.specs}) > 1:
            raise StakesError("The saved policies have different actions, so they cannot be compared in one run.")
        if stated is None:
            if any(spec.costs.resolved != own.resolved for spec in self.specs):
                raise StakesError("The saved policies have different costs. State the costs to compare them under.")
            return replace(
                own,
                prices=own.prices if len(self.specs) == 1 else {},
                fixed_costs={k: v for spec in self.specs for k, v in spec.costs.fixed_costs.items()},
            )
        order = [place for action in own.actions if (place := find_label(action, stated.actions)) is not None]
        if not len(order) == len(own.actions) == len(stated.actions):
            raise StakesError(
                f"The saved policy's actions are {listing(own.actions)}, but the costs price {listing(stated.actions)}."
            )
        if order == sorted(order):
            return stated
        if stated.shorthand:
            raise StakesError(
                f"The saved policy was made with a costs file. Give {Arg.COSTS}, or no costs to use its own."
            )
        return replace(
            stated, actions=tuple(stated.actions[a] for a in order), cells=tuple(stated.cells[a] for a in order)
        )

    def outcome(self, actual: str | None, positive: object) -> tuple[str, object]:
        """Return the outcome's column and its positive label, as stated or else from the policies.

        Raise if the labels disagree.
        """
        if actual is None and not self.specs:
            raise StakesError(
                f"Name the column of actual outcomes with {Arg.ACTUAL} or, in a table of bands, that of positives "
                f"with {Arg.EVENTS}."
            )
        for label, spec in self.labelled:
            own = None if spec.positive is None else spec.costs.outcomes[spec.positive]
            if positive is None:
                positive = own
            elif own is not None and find_label(positive, spec.costs.outcomes) not in (None, spec.positive):
                raise StakesError(
                    f"{Arg.POSITIVE} is {quoted(positive)}, but the scores of {label} point to {quoted(own)}."
                )
        return self.specs[0].actual if actual is None else actual, positive

    def limits(self) -> Constraints:
        """Return the capacities and budget of the policies, and raise if they differ.

        A team stays at its saved size.
        """
        stated = {spec.constraints.just_limits for spec in self.specs if spec.constraints.limits}
        if len(stated) > 1:
            raise StakesError(f"The saved policies have different capacities. State one for all with {Arg.CAPACITY}.")
        limits: Constraints = next(iter(stated), NO_CONSTRAINTS)
        team = limits.team
        return limits.replacing(team, replace(team, is_fixed=True)) if team else limits

    def targets(self, restated: Container[str]) -> list[Target]:
        """Return the policies' targets, except those whose names are in `restated`.

        Raise if two bound one rate differently.
        """
        by_name: dict[str, Target] = {}
        for target in (x for spec in self.specs for x in spec.constraints.targets if x.name not in restated):
            if by_name.setdefault(target.name, target) != target:
                raise StakesError(f"The saved policies have different bounds on the {target.name}. State one for all.")
        return list(by_name.values())

    @property
    def assure(self) -> Fraction | None:
        """The highest chance with which any policy's targets were to hold on new cases, or None."""
        return max(filter(None, (spec.constraints.assure for spec in self.specs)), default=None)

    @property
    def volume(self) -> Fraction | None:
        """The number of cases that the saved policies' limits were stated for, from the first that has one, or None."""
        return next(filter(None, (spec.volume for spec in self.specs)), None)

    def fixed_cost_volume(self, limits: Constraints) -> Fraction | None:
        """Return the number of cases over which a saved policy's fixed cost was spread, or None if none records one.

        It is None also if one of `limits` is a count or a sum for all the cases together, since a volume would rescale
        it.
        """
        if not limits.per and not all(limit.is_share for limit in limits.limits):
            return None
        return next(filter(None, (spec.fixed_cost_volume for spec in self.specs)), None)

    def maps(self, stated: Sequence[LabelMap]) -> list[LabelMap]:
        """Return the policies' maps for the columns that have none `stated`. Raise if two of those disagree."""
        maps = list(dict.fromkeys(x for spec in self.specs for x in spec.maps if not map_of(x.column, stated)))
        for each in (each for each in maps if map_of(each.column, maps) != each):
            raise StakesError(
                f"The saved policies read the labels of {quoted(each.column)} differently. Evaluate them apart."
            )
        return maps

    def knock_outs(self) -> KnockOuts:
        """Return the knock-outs that all the policies share, which a newly fitted rule then obeys too."""
        first = self.specs[0].decider.knock_outs if self.specs else ()
        return KnockOuts.of(x for x in first if all(x in spec.decider.knock_outs.rules for spec in self.specs))


def _load(path: Path) -> tuple[str, PolicySpec]:
    """Read a saved policy, and return (its path as text, the policy)."""
    return fspath(path), load_policy(path)
