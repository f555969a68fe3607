"""This module writes a policy in the format of the policy file."""

import json
from collections.abc import Sequence
from dataclasses import replace

from stakes.core import expression, rules
from stakes.core.constraints import Budget, Capacity, Limit, Team
from stakes.core.costs import Component, CostTable
from stakes.core.knock_outs import Codes
from stakes.core.policy import PolicySpec
from stakes.core.profile import Profile
from stakes.core.version import __version__
from stakes.io.policy_file import schema

Plain = dict[str, object]


def policy_text(spec: PolicySpec) -> str:
    """Return the JSON text of the policy's file, validated against the schema."""
    costs, pricing = spec.costs, spec.decider.pricing
    positive = None if spec.positive is None else costs.outcomes[spec.positive]
    # A rule judged again under other costs keeps its own table, whose outcomes may be in another order.
    pointed_to = [positive] if positive else (pricing.costs if pricing else costs).outcomes
    rule = spec.decider.rule.saved(costs.actions)
    if spec.decider.is_least_cost:
        rule["least_expected_cost"] = True
    document = {
        "format": schema.FORMAT,
        "written_by": f"stakes {__version__}",
        "name": spec.name,
        "model": spec.model,
        "made_as": spec.kind,
        "reads": list(spec.columns),
        "column_kinds": {name: spec.column_kinds[name] for name in spec.table_columns if name in spec.column_kinds},
        "maps": {
            x.column: {
                "labels": dict(x.pairs),
                "otherwise": x.otherwise,
                "edges": x.edges,
                "takes_raw_scores": x.takes_raw_scores,
            }
            for x in spec.maps
        },
        "bands": [{"value": value, "name": name} for value, name in zip(bands.values, bands.names, strict=True)]
        if (bands := spec.bands)
        else [],
        "knock_outs": [
            {
                "action": costs.actions[x.action],
                "condition": x.condition,
                **({"needs_score": True} if x.needs_score else {}),
                **({"codes": _codes_by_column(x.codes)} if x.codes else {}),
            }
            for x in spec.decider.knock_outs
        ],
        "rule": rule,
        "quotas": {quota.subject: quota.bound for quota in spec.decider.quotas},
        "capacity": _capacity_section(spec) if spec.constraints.limits else None,
        "targets": [{"kind": x.kind, "action": x.subject, "bound": x.bound} for x in spec.constraints.targets],
        "assure": spec.constraints.assure,
        "outcome": {"column": spec.actual, "positive": positive},
        "scores": [
            {
                "column": score.column,
                "points_to": outcome,
                "when": "low" if score.lower_is_positive else "high",
                "range": list(spec.score_ranges.get(score.column, ())) or None,
            }
            for score, outcome in zip(spec.scores, pointed_to, strict=False)
        ],
        "scores_are_probabilities": spec.probabilities,
        "other_score_ranges": {
            column: list(ends)
            for column, ends in spec.score_ranges.items()
            if all(column != score.column for score in spec.scores)
        },
        "costs": _costs_section(costs),
        "prices": {column: expression.written(price) for column, price in costs.prices.items()},
        "fixed_cost_volume": spec.fixed_cost_volume,
        "promise": _promise_section(spec),
        "expected_cost": pricing and _expected_cost_section(pricing, costs),
    }
    plain = schema.PolicyFile.model_validate(document).model_dump(exclude_defaults=True)
    return json.dumps(plain, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _capacity_section(spec: PolicySpec) -> Plain:
    """Return the file's `capacity` section: the policy's limits, and how they apply."""
    constraints, fallback = spec.constraints, spec.decider.fallback
    return {
        "limits": [_limit_entry(limit, spec.costs.actions) for limit in constraints.limits],
        "per": constraints.per,
        "when_full": None if fallback is None else spec.costs.actions[fallback],
        "on_arrival": constraints.on_arrival,
        "volume": spec.volume,
    }


def _limit_entry(limit: Limit, actions: Sequence[str]) -> Plain:
    """Return a budget, a capacity or a team as the file stores it."""
    if isinstance(limit, Budget):
        return {"budget": limit.bound, "spend": {actions[x.action]: expression.written(x.amount) for x in limit.spend}}
    assert isinstance(limit, Capacity)
    size = {"share": limit.bound} if limit.is_share else {"cases": int(limit.bound)}
    staff = {"cases": limit.cases_each, "pay": limit.pay} if isinstance(limit, Team) else None
    return {"action": actions[limit.action], **size, "overtime": limit.overtime, "staff": staff}


def _costs_section(costs: CostTable) -> Plain:
    """Return the costs as the file stores them, with each cell as the text that the user wrote."""

    def written(cell: Sequence[Component]) -> object:
        """Return a cell's expression as text, or a dict of texts if it has named components."""
        return cell[0].text if cell[0].name is None else {part.name: part.text for part in cell}

    return {
        "actions": list(costs.actions),
        "outcomes": list(costs.outcomes),
        "stated_as": "fp and fn" if costs.shorthand else "profits" if costs.profit else "costs",
        "cells": {
            action: dict(zip(costs.outcomes, map(written, row), strict=True))
            for action, row in zip(costs.actions, costs.cells, strict=True)
        },
        "parameters": {
            name: {"value": each.value, "low": each.low, "high": each.high, "source": each.source}
            | ({"label": each.label} if each.label else {})
            for name, each in costs.parameters.items()
        },
        "fixed_cost": dict(costs.fixed_costs),
        "unit": costs.unit,
        "scope": costs.scope,
        "omitted": list(costs.omitted),
    }


def _expected_cost_section(pricing: rules.LeastCost, costs: CostTable) -> Plain:
    """Return the file's `expected_cost` section. The rule's own costs are included only if they differ from `costs`."""
    chances, own = pricing.probabilities, _costs_section(replace(pricing.costs, fixed_costs=costs.fixed_costs))
    odds = chances.segment_odds
    return {
        "tie_order": [costs.actions[action] for action in pricing.preference],
        "calibrators": {
            score.column: _calibrator_entry(calibrator, score)
            for score, calibrator in zip(chances.scores, chances.calibrators, strict=False)
        },
        "odds_factor": chances.odds,
        "segment_odds": odds and {"by": odds.column, "factors": dict(zip(odds.labels, odds.values, strict=True))},
        "costs": None if own == _costs_section(costs) else own,
        "outcome_shares": dict(zip(pricing.costs.outcomes, chances.shares, strict=False)),
        "surcharges": _surcharge_entries(pricing.surcharges, pricing.costs, costs),
        "second_score": chances.second and _second_score_section(chances.second, chances.scores[0], costs),
    }


def _surcharge_entries(surcharges: Sequence[rules.Surcharge], own: CostTable, costs: CostTable) -> list[Plain]:
    """Return surcharges as the file stores them. `own` are the costs that they are added to."""
    return [
        {
            "action": costs.actions[each.action],
            "outcome": None if each.outcome is None else own.outcomes[each.outcome],
            "price": each.price,
            "for_each": None if each.for_each == 1 else expression.written(each.for_each),
        }
        for each in surcharges
    ]


def _second_score_section(second: rules.SecondScore, first: rules.Score, costs: CostTable) -> Plain:
    """Return a second score as the file stores it, with each curve in the order of its score's own column."""
    own, of_first = (-1 if score.lower_is_positive else 1 for score in (second.score, first))
    purchase = second.purchase
    return {
        "column": second.score.column,
        "when": "low" if second.score.lower_is_positive else "high",
        "scores": list(map(second.score.turned, second.second_scores[::own])),
        "log_odds": list(second.log_odds[::own]),
        "first_scores": list(map(first.turned, second.first_scores[::of_first])),
        "intercepts": list(second.intercepts[::of_first]),
        "slopes": list(second.slopes[::of_first]),
        "separations": list(second.separations[::of_first]),
        "purchase": purchase
        and {"price": purchase.price, "surcharges": _surcharge_entries(purchase.surcharges, purchase.costs, costs)},
    }


def _calibrator_entry(calibrator: rules.Calibrator, score: rules.Score) -> Plain:
    """Return a calibrator as the file stores it, on the scale and in the direction of the score's own column."""
    if isinstance(calibrator, rules.Sigmoid):
        return {
            "type": "sigmoid",
            "of": "log-odds" if calibrator.log_odds else "score",
            "intercept": calibrator.intercept,
            "slope": score.turned(calibrator.slope),
        }
    turn = -1 if score.lower_is_positive else 1
    return {
        "type": "isotonic",
        "scores": [score.turned(value) for value in calibrator.scores[::turn]],
        "probabilities": list(calibrator.probabilities[::turn]),
    }


def _promise_section(spec: PolicySpec) -> Plain:
    """Return the file's `promise` section: what the policy did on the cases that judged it."""
    promise, costs = spec.promise, spec.costs
    return {
        "date": promise.date,
        "source": promise.source.encode(errors="replace").decode(),
        "basis": promise.basis,
        "cases": promise.cases,
        "cost_per_case": promise.cost_per_case,
        "low": promise.low,
        "high": promise.high,
        "flag_action": None if spec.flag is None else costs.actions[spec.flag],
        "action_shares": dict(zip(costs.actions, promise.action_shares, strict=True)),
        "outcome_shares": dict(zip(costs.outcomes, promise.outcome_shares, strict=True)),
        "auc": promise.auc,
        "refitted_cost_per_case": promise.refitted_cost_per_case,
        "unobserved_share": promise.unobserved_share,
        "profile": promise.profile and _profile_section(promise.profile, costs),
    }


def _profile_section(profile: Profile, costs: CostTable) -> Plain:
    """Return the promise's `profile`: the sums of its cases, under the names of the actions and outcomes."""

    def named(table: Sequence[Sequence[object]]) -> Plain:
        """Return a table by action and outcome as a map of maps."""
        rows = (dict(zip(costs.outcomes, row, strict=True)) for row in table)
        return dict(zip(costs.actions, rows, strict=True))

    return {
        "score": profile.bands.column,
        "cuts": list(profile.bands.cuts),
        "mildest_action": None if profile.mildest is None else costs.actions[profile.mildest],
        "cases_per_batch": profile.cases_per_batch,
        "cases": named([list(map(list, row)) for row in profile.cases]),
        "weight_of_one": dict(zip(costs.outcomes, profile.weight_of_one, strict=True)),
        "mean_costs": named(profile.mean_costs),
        "cost_factors": named(profile.cost_factors),
        "stand_ins": {
            column: {outcome: {"value": float(each.value), "per": each.per} for outcome, each in own.items()}
            for column, own in profile.stand_ins.items()
        }
        or None,
        "expected_cost_per_case": profile.expected_cost,
    }


def _codes_by_column(codes: Codes) -> dict[str, list[list[float]]]:
    """Return the least and greatest value of each range of codes for no score, under the name of its column."""
    return {code.column: [[x.low, x.high] for x in codes if x.column == code.column] for code in codes}
