"""This module builds a policy from a file that fits the schema, and checks that its parts agree with each other."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from stakes.core import expression, limits, rules
from stakes.core.conditions import parse_condition
from stakes.core.constraints import Labels
from stakes.core.cost_document import from_document
from stakes.core.costs import FLAG, PASS, CostTable
from stakes.core.decider import Decider
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.knock_outs import Code, KnockOut, KnockOuts
from stakes.core.label_maps import LabelMap
from stakes.core.labels import find_label, label_key, require_label
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import denoised
from stakes.core.policy import PolicySpec, Promise
from stakes.core.profile import Profile, ScoreBands
from stakes.core.stand_ins import StandIn
from stakes.core.truth import ByLabel
from stakes.io.policy_file import schema
from stakes.io.policy_file.constraints import constraints_in, quotas_in
from stakes.io.policy_file.schema import require


def interpret(file: schema.PolicyFile, kind: type[CostTable]) -> PolicySpec:
    """Return the policy that a validated file describes, or raise if its parts disagree. `kind` is the costs' class."""
    for part in file.parts_out_of_format():
        raise StakesError(f"format {file.format} has no {part}.")
    costs = _with_prices(_read_costs(file.costs, "costs", kind), file.prices)
    scores, positive = _read_scores(file, costs)
    pricing = _read_expected_cost(file, file.expected_cost, scores, costs, kind) if file.expected_cost else None
    labels = Labels(costs.actions, costs.outcomes, positive)
    constraints, quotas = constraints_in(file, labels), quotas_in(file, labels)
    when_full = file.capacity and file.capacity.when_full
    fallback = _action_index(when_full, costs, "capacity.when_full") if when_full else None
    is_least_cost = getattr(file.rule, "least_expected_cost", False)
    require(fallback not in constraints.limited, "capacity.when_full must be an action without a limit.")
    require(fallback is None or pricing is None, "capacity.when_full has no effect beside expected_cost.")
    require(pricing or not (is_least_cost or quotas), "rule.least_expected_cost and quotas need expected_cost.")
    decider = Decider(
        _read_rule(file, scores, pricing, costs),
        pricing,
        fallback,
        _read_knock_outs(file, costs),
        is_least_cost,
        quotas,
    )
    require(decider.limits(constraints).unlimited(len(costs.actions)), "one action must be left without a limit.")
    flag = file.promise.flag_action
    require((flag is None) == (positive is None), "promise.flag_action goes with outcome.positive.")
    ranges = {score.column: score.range for score in file.scores if score.range} | file.other_score_ranges
    spec = PolicySpec(
        name=file.name,
        model=file.model,
        kind=file.made_as,
        scores=scores,
        decider=decider,
        constraints=constraints,
        costs=costs,
        actual=file.outcome.column,
        positive=positive,
        flag=None if flag is None else _action_index(flag, costs, "promise.flag_action"),
        promise=_read_promise(file.promise, costs),
        probabilities=file.scores_are_probabilities,
        volume=file.capacity.volume if file.capacity else None,
        fixed_cost_volume=file.fixed_cost_volume,
        column_kinds=file.column_kinds,
        score_ranges={column: (low, high) for column, (low, high) in ranges.items()},
        maps=tuple(
            LabelMap(name, tuple(x.labels.items()), x.otherwise, x.edges, x.takes_raw_scores)
            for name, x in file.maps.items()
        ),
        bands=_read_bands(file, scores),
    )
    require(all(low <= high for low, high in spec.score_ranges.values()), "the range of a score must rise.")
    codes = [code for rule in spec.decider.knock_outs for code in rule.codes]
    require(all(code.low <= code.high for code in codes), "the codes of a knock-out must rise.")
    require(spec.fixed_cost_volume is None or spec.fixed_cost_volume > 0, "fixed_cost_volume must be above zero.")
    require(
        set(file.reads) == set(spec.columns),
        f"reads lists {listing(file.reads) or 'nothing'}, but the rule reads {listing(spec.columns) or 'nothing'}.",
    )
    require({*spec.column_kinds} <= {*spec.table_columns}, "column_kinds names a column that the rule does not read.")
    for each in (x for x in spec.maps if x.takes_raw_scores or x.column in spec.numeric_columns):
        require(each.numbers and (each.edges or not each.takes_raw_scores), "a map has no labels, or no edges.")
    require({*costs.prices} <= {*spec.columns}, "prices names a column that the rule does not read.")
    watched = spec.promise.profile and spec.promise.profile.bands.column
    require(watched in (None, *spec.rule_scores), "promise.profile.score is not a score that the rule reads.")
    return spec


def _with_prices(costs: CostTable, prices: Mapping[str, str]) -> CostTable:
    """Return the costs with the file's prices of scores, and raise if one is unknown or below zero."""
    costs = replace(costs, prices={column: expression.parse(text, "prices") for column, text in prices.items()})
    require(all(costs.price_of(column) >= 0 for column in prices), "prices cannot be below zero.")
    return costs


def _read_bands(file: schema.PolicyFile, scores: Sequence[rules.Score]) -> NamedBands | None:
    """Return the bands of the policy's one score, or None if the file lists none."""
    if not file.bands:
        return None
    values = tuple(band.value for band in file.bands)
    require(len(scores) == 1 and list(values) == sorted({*values}), "bands must rise, and be those of one score.")
    return NamedBands(scores[0].column, values, tuple(band.name for band in file.bands))


def _require_each(given: Collection[str], wanted: Sequence[str], where: str) -> None:
    """Raise unless `given` has each of the `wanted` names exactly once, and no other. `where` is the file's key."""
    require(
        sorted(given) == sorted(set(wanted)) == sorted(wanted), f"{where} must name each of {listing(wanted)} once."
    )


def _in_order(entries: Mapping[str, Any], names: Sequence[str], where: str) -> list[Any]:
    """Return the entries' values in the order of `names`, which must be exactly their keys.

    The order of keys in the file means nothing, since tools that handle JSON may sort them.
    """
    _require_each(entries, names, where)
    return [entries[name] for name in names]


def _action_index(name: str, costs: CostTable, where: str) -> int:
    """Return the index of the named action, or raise an error that names `where`, its key in the policy file."""
    return require_label(name, costs.actions, where, "actions")


def _read_costs(sheet: schema.CostSheet, where: str, kind: type[CostTable]) -> CostTable:
    """Return the costs stored under the key `where`, as an instance of `kind`."""
    rows = {
        action: dict(
            zip(
                sheet.outcomes,
                map(_read_cell, _in_order(row, sheet.outcomes, f"each row of {where}.cells")),
                strict=True,
            )
        )
        for action, row in zip(sheet.actions, _in_order(sheet.cells, sheet.actions, f"{where}.cells"), strict=True)
    }
    shorthand = sheet.stated_as == "fp and fn"
    require(
        not shorthand or (sheet.actions == [FLAG, PASS] and len(sheet.outcomes) == 2),
        f"{where} are stated as fp and fn, so they need the actions flag and pass, and two outcomes.",
    )
    document = {
        "profit" if sheet.stated_as == "profits" else "cost": rows,
        "parameters": {
            name: {key: value for key, value in estimate if value is not None}
            for name, estimate in sheet.parameters.items()
        },
        "fixed_cost": sheet.fixed_cost,
        "unit": sheet.unit,
        "scope": sheet.scope,
        "omitted": sheet.omitted,
    }
    return from_document(kind, document, shorthand=shorthand)


def _read_cell(cell: object) -> object:
    """Return a cost cell of a policy file with its formula, or that of each named component, still as text but safe to
    parse.

    If a formula does not parse, a space is put after each comma between digits, so that `max(1,234)` keeps two
    arguments.
    """
    if isinstance(cell, dict):
        return {name: _read_cell(component) for name, component in cell.items()}
    return expression.with_separating_commas(cell) if isinstance(cell, str) else cell


def _read_scores(file: schema.PolicyFile, costs: CostTable) -> tuple[tuple[rules.Score, ...], int | None]:
    """Return the file's scores, and the index of the positive outcome, which is None with more than two outcomes."""
    scores = tuple(rules.Score(score.column, score.when == "low") for score in file.scores)
    label, pointed_to = file.outcome.positive, [label_key(score.points_to) for score in file.scores]
    require((label is None) == (len(costs.outcomes) > 2), "outcome.positive is needed with two outcomes, and only so.")
    require(len({score.column for score in scores}) == len(scores), "scores names a column twice.")
    if label is None:
        if scores:
            _require_each(pointed_to, [*map(label_key, costs.outcomes)], "scores.points_to")
        require(not any(score.lower_is_positive for score in scores), "scores for more than two outcomes must be high.")
        return scores, None
    positive = require_label(label, costs.outcomes, "outcome.positive", "outcomes")
    require(pointed_to in ([], [label_key(label)]), f"scores must hold one score, which points to {quoted(label)}.")
    require(not (costs.shorthand and positive), "outcome.positive must be the first outcome of fp and fn costs.")
    return scores, positive


def _read_rule(
    file: schema.PolicyFile, scores: Sequence[rules.Score], pricing: rules.LeastCost | None, costs: CostTable
) -> rules.Rule:
    """Return the file's rule. `pricing` is its rule of least expected cost, if it has that section."""
    rule = file.rule
    if isinstance(rule, schema.Always):
        return rules.Always(_action_index(rule.action, costs, "rule.action"))
    if isinstance(rule, schema.Thresholds):
        score = rules.Score(rule.column, rule.comparison == "<=")
        require([score] == list(scores), "rule.column and rule.comparison disagree with scores.")
        cuts = tuple(score.turned(step.threshold) for step in reversed(rule.steps))
        require(list(cuts) == sorted(cuts), "rule.steps are out of order, so one could never be reached.")
        names = [rule.otherwise, *(step.action for step in reversed(rule.steps))]
        return rules.Bands(score, cuts, tuple(_action_index(name, costs, "rule") for name in names))
    if isinstance(rule, schema.ThresholdsBySegment):
        return _read_segment_bands(rule, scores, costs)
    if isinstance(rule, schema.Likeliest):
        require(len(scores) > 1, "the likeliest outcome needs a score for each outcome.")
        columns = tuple(score.column for score in scores)
        names = _in_order(rule.action_for, columns, "rule.action_for")
        return rules.Likeliest(columns, tuple(_action_index(name, costs, "rule.action_for") for name in names))
    if pricing is None:
        raise StakesError("a rule of least expected cost needs expected_cost.")
    return pricing


def _read_surcharges(file: schema.PolicyFile, costs: CostTable) -> tuple[rules.Surcharge, ...]:
    """Return the prices that constraints add to the costs of actions. Format 2 has them in its `priced` rule."""
    stated = file.expected_cost.surcharges if file.expected_cost else []
    if isinstance(rule := file.rule, schema.Priced):
        require(file.capacity is None, "a priced rule cannot have a capacity.")
        actions = {_action_index(name, costs, "rule.prices") for name in rule.prices}
        require(len(actions) == len(rule.prices), "rule.prices names an action twice.")
        require(rule.for_each.keys() <= rule.prices.keys(), "rule.for_each names an action that has no price.")
        stated = [
            schema.Surcharge(action=x, price=price, for_each=rule.for_each.get(x)) for x, price in rule.prices.items()
        ]
    return _surcharges_on(costs, stated)


def _surcharges_on(costs: CostTable, stated: Sequence[schema.Surcharge]) -> tuple[rules.Surcharge, ...]:
    """Return the file's surcharges, with their actions and outcomes as positions in these costs."""
    return tuple(
        rules.Surcharge(
            _action_index(each.action, costs, "surcharges"),
            None if each.outcome is None else require_label(each.outcome, costs.outcomes, "surcharges", "outcomes"),
            each.price,
            Fraction(1) if each.for_each is None else expression.parse(each.for_each, "for_each"),
        )
        for each in stated
    )


def _read_knock_outs(file: schema.PolicyFile, costs: CostTable) -> KnockOuts:
    """Return the file's knock-outs: the conditions that decide a case before the rule does."""
    return KnockOuts.of(
        KnockOut(
            _action_index(each.action, costs, "knock_outs"),
            expression.with_separating_commas(each.condition, parse_condition),
            each.needs_score,
            tuple(Code(column, low, high) for column, spans in each.codes.items() for low, high in spans),
        )
        for each in file.knock_outs
    )


def _by_label(column: str, values: Mapping[str, float], otherwise: float, where: str) -> ByLabel:
    """Return the lookup of `values` by a column's label, with `otherwise` for any other.

    Raise if a label comes twice.
    """
    require(len(set(map(label_key, values))) == len(values), f"{where} names a segment twice.")
    return ByLabel(column, tuple(values), tuple(values.values()), otherwise)


def _read_segment_bands(
    rule: schema.ThresholdsBySegment, scores: Sequence[rules.Score], costs: CostTable
) -> rules.Rule:
    """Return the rule that has its own thresholds for each segment, from the file's form of it.

    Raise if its column disagrees with `scores`, or if a segment's thresholds are too few, too many or out of order.
    """
    score = rules.Score(rule.column, rule.comparison == "<=")
    require([score] == list(scores), "rule.column and rule.comparison disagree with scores.")
    for thresholds in (*rule.segments.values(), rule.otherwise):
        require(
            len(thresholds) == len(rule.actions) - 1, "each segment needs a threshold for each action but the first."
        )
        require(thresholds == sorted(thresholds, key=score.turned), "a segment's thresholds are out of order.")
    cuts = tuple(
        _by_label(
            rule.by,
            {label: score.turned(own[i]) for label, own in rule.segments.items()},
            score.turned(common),
            "rule.segments",
        )
        for i, common in enumerate(rule.otherwise)
    )
    return rules.SegmentBands(score, cuts, tuple(_action_index(name, costs, "rule.actions") for name in rule.actions))


def _read_expected_cost(
    file: schema.PolicyFile,
    section: schema.ExpectedCost,
    scores: tuple[rules.Score, ...],
    stated: CostTable,
    kind: type[CostTable],
) -> rules.LeastCost:
    """Return the rule of least expected cost that the section `expected_cost` describes.

    `stated` are the file's main costs, which decide unless the section has its own.
    """
    costs = _read_costs(section.costs, "expected_cost.costs", kind) if section.costs else stated
    outcomes = [*map(label_key, costs.outcomes)]
    require(
        [*map(label_key, costs.actions)] == [*map(label_key, stated.actions)],
        "expected_cost.costs must have the same actions as costs, in the same order.",
    )
    require(bool(scores) != bool(section.outcome_shares), "expected_cost needs scores, or else outcome_shares.")
    shares = () if scores else tuple(_in_order(section.outcome_shares, costs.outcomes, "expected_cost.outcome_shares"))
    require(scores or math.isclose(sum(shares), 1, abs_tol=1e-6), "expected_cost.outcome_shares must add up to one.")
    positive = None if file.outcome.positive is None else find_label(file.outcome.positive, costs.outcomes)
    require(
        [label_key(score.points_to) for score in file.scores] in (outcomes, [])
        if positive is None
        else len(outcomes) == 2,
        "scores must point to the outcomes of the costs, in their order.",
    )
    require(positive is not None or section.odds_factor == 1, "expected_cost.odds_factor is for two outcomes.")
    _require_each(section.tie_order, stated.actions, "expected_cost.tie_order")
    calibrators: tuple[rules.Calibrator, ...] = ()
    if section.calibrators:
        fits = _in_order(section.calibrators, [score.column for score in scores], "expected_cost.calibrators")
        calibrators = tuple(map(_read_calibrator, fits, scores))
    require(
        calibrators or not any(x.lower_is_positive for x in scores), "a score where low is positive needs a calibrator."
    )
    odds = section.segment_odds
    require(odds is None or (calibrators and positive is not None), "segment_odds are for one calibrated score.")
    by_segment = _by_label(odds.by, odds.factors, 1.0, "segment_odds.factors") if odds else None
    require(
        not section.second_score or (calibrators and positive is not None), "second_score needs a calibrated first."
    )
    second = _read_second_score(section.second_score, scores[0], costs) if section.second_score else None
    chances = rules.Probabilities(
        scores, positive, calibrators, section.odds_factor, segment_odds=by_segment, shares=shares, second=second
    )
    return rules.LeastCost(
        chances, costs, tuple(map(stated.actions.index, section.tie_order)), _read_surcharges(file, costs)
    )


def _read_second_score(section: schema.SecondScore, first: rules.Score, costs: CostTable) -> rules.SecondScore:
    """Return the rule's second score. `costs` are those that the rule decides by."""
    score, of_first = rules.Score(section.column, section.when == "low"), -1 if first.lower_is_positive else 1
    own, by_first = -1 if score.lower_is_positive else 1, (section.intercepts, section.slopes, section.separations)
    require(score.column != first.column, "second_score.column must be another than the first score's.")
    require(
        len(section.scores) == len(section.log_odds) and all(len(x) == len(section.first_scores) for x in by_first),
        "second_score needs a value of each curve for each of its scores.",
    )
    require(
        all(low < high for each in (section.scores, section.first_scores) for low, high in pairwise(each)),
        "the scores of second_score must rise.",
    )
    require(min(section.separations) >= 1 / limits.MAGNITUDE, "second_score.separations must be above zero.")
    intercepts, slopes, separations = (tuple(each[::of_first]) for each in by_first)
    stated = section.purchase
    return rules.SecondScore(
        score,
        tuple(map(score.turned, section.scores[::own])),
        tuple(section.log_odds[::own]),
        tuple(map(first.turned, section.first_scores[::of_first])),
        intercepts,
        slopes,
        separations,
        rules.Purchase(stated.price, costs, _surcharges_on(costs, stated.surcharges)) if stated else None,
    )


def _read_calibrator(fit: schema.Isotonic | schema.Sigmoid, score: rules.Score) -> rules.Calibrator:
    """Return a policy file's sigmoid or isotonic calibrator as the object that rules use.

    Rules negate a score whose low values are positive, so its calibrator is mirrored. Raise if the probability would
    fall as the score points more to its outcome, or if the points are malformed.
    """
    where = f"the calibrator of {quoted(score.column)}"
    if isinstance(fit, schema.Sigmoid):
        require(score.turned(fit.slope) >= 0, f"{where} slopes against the direction of the score.")
        require(fit.of == "score" or not score.lower_is_positive, f"{where} cannot take log odds of that score.")
        return rules.Sigmoid(fit.intercept, score.turned(fit.slope), fit.of == "log-odds")
    turn = -1 if score.lower_is_positive else 1
    xs, ys = tuple(map(score.turned, fit.scores[::turn])), tuple(fit.probabilities[::turn])
    require(len(xs) == len(ys), f"{where} needs a probability for each score.")
    require(all(low < high for low, high in pairwise(xs)), f"the scores of {where} must rise.")
    require(all(low <= high + 1e-9 for low, high in pairwise(ys)), f"{where} runs against the direction of the score.")
    return rules.Isotonic(xs, ys)


def _read_promise(section: schema.Promise, costs: CostTable) -> Promise:
    """Return the promise: what the policy did on the cases that judged it. Raise if its figures are inconsistent."""
    actions = tuple(_in_order(section.action_shares, costs.actions, "promise.action_shares"))
    outcomes = tuple(_in_order(section.outcome_shares, costs.outcomes, "promise.outcome_shares"))
    require(
        all(math.isclose(sum(shares), 1, abs_tol=1e-6) for shares in (actions, outcomes)),
        "the shares in promise must add up to one.",
    )
    require((section.low is None) == (section.high is None), "promise needs both low and high, or neither.")
    require((section.low or 0) <= (section.high or 0), "promise.low is above promise.high.")
    return Promise(
        date=section.date,
        source=section.source,
        basis=section.basis,
        cases=section.cases,
        cost_per_case=section.cost_per_case,
        low=section.low,
        high=section.high,
        action_shares=actions,
        outcome_shares=outcomes,
        auc=section.auc,
        refitted_cost_per_case=section.refitted_cost_per_case,
        unobserved_share=section.unobserved_share,
        profile=_read_profile(section.profile, costs) if section.profile else None,
    )


def _read_profile(section: schema.Profile, costs: CostTable) -> Profile:
    """Return the sums of the cases behind the promise. Raise if they do not fit the bands, actions and outcomes."""

    def in_order(table: Mapping[str, Mapping[str, Any]], key: str) -> tuple[tuple[Any, ...], ...]:
        """Return a map by action and outcome as a table, in the order of the costs."""
        where = f"promise.profile.{key}"
        return tuple(tuple(_in_order(row, costs.outcomes, where)) for row in _in_order(table, costs.actions, where))

    bands, mildest = ScoreBands(section.score, tuple(section.cuts)), section.mildest_action
    cases = tuple(tuple(map(tuple, row)) for row in in_order(section.cases, "cases"))
    by_band = [each for row in cases for each in row]
    require(list(bands.cuts) == sorted(set(bands.cuts)), "promise.profile.cuts must rise.")
    require(
        all(len(each) == bands.size for each in by_band) and any(map(any, by_band)),
        f"promise.profile.cases must have {bands.size} bands for each action and outcome, and some cases.",
    )
    return Profile(
        bands,
        mildest=None if mildest is None else _action_index(mildest, costs, "promise.profile.mildest_action"),
        cases_per_batch=section.cases_per_batch,
        cases=cases,
        weight_of_one=tuple(_in_order(section.weight_of_one, costs.outcomes, "promise.profile.weight_of_one")),
        mean_costs=in_order(section.mean_costs, "mean_costs"),
        cost_factors=in_order(section.cost_factors, "cost_factors"),
        stand_ins={
            column: {outcome: StandIn(denoised(each.value), each.per) for outcome, each in own.items()}
            for column, own in (section.stand_ins or {}).items()
        },
        expected_cost=section.expected_cost_per_case,
    )
