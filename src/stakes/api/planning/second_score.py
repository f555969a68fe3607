"""This module reads the prices of scores, picks the two to combine, and allows for cases that were not given one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from stakes.analysis.checks.unbought import unbought
from stakes.analysis.problem.problem import Model, Problem
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.options.per_action import named_values
from stakes.core import expression, limits
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.decider import Decider
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.expression import Expression
from stakes.core.label_maps import map_of
from stakes.core.labels import get_decision, name_key
from stakes.core.numbers import exact, figure
from stakes.core.policy import PolicySpec
from stakes.core.words import counted
from stakes.io.cases.layout import MOST_TO_DROP


def with_prices(costs: CostTable, options: EvaluateOptions, saved: Sequence[PolicySpec]) -> CostTable:
    """Return the costs with the price of each score: as stated, or else as a saved policy has it."""
    contenders = options.contenders
    of_policies = [name for spec in saved for name in spec.all_scores]
    columns = {name_key(x): x for x in reversed([*contenders.single_scores, *contenders.decision, *of_policies])}
    stated: dict[str, Expression] = {}
    for name, given in named_values(options.fitting.price):
        if not name.strip():
            raise StakesError(f"{Arg.PRICE} must name its score, as in COL={given}.")
        if (column := columns.get(name_key(name))) is None:
            raise StakesError(
                f"{Arg.PRICE} names {quoted(name)}, which is no score here.{suggestion(name, columns.values())} It "
                f"takes a column of {Arg.SCORE}, {Arg.LOWER_IS_POSITIVE}, {Arg.DECISION} or {Arg.POLICY}."
            )
        if column in stated:
            raise StakesError(f"{Arg.PRICE} is given twice for {quoted(column)}.")
        stated[column] = _price(given, column, costs)
    remembered: dict[str, Expression] = {}
    for spec in saved:
        for column in (x for x in spec.costs.prices if x not in stated):
            if remembered.setdefault(column, spec.costs.price_of(column)) != spec.costs.price_of(column):
                raise StakesError(f"The saved policies have different prices for {quoted(column)}. Give {Arg.PRICE}.")
    kept = {column: price for column, price in costs.prices.items() if name_key(column) in columns}
    new = {column: price for column, price in remembered.items() if column not in kept} | stated
    return replace(costs, prices=kept).with_prices(new) if new or kept != costs.prices else costs


def _price(given: object, column: str, costs: CostTable) -> Expression:
    """Parse the price of one score. Raise unless it is a number, or a formula on parameters, that is not negative."""
    where = f"The price of {quoted(column)}"
    tree = expression.parse(given, where) if isinstance(given, str) else exact(given, where)
    if unknown := [name for name in expression.names(tree) if name not in costs.parameters]:
        raise StakesError(
            f"{where} names {listing(unknown)}, which is no parameter of the costs."
            f"{suggestion(unknown[0], costs.parameters)} A price is the same for every case: give a number, or put an "
            "estimate under [parameters] in the costs file."
        )
    with expression.explaining_failure(str(given), where):
        for end in ("value", "low", "high"):
            ends = {name: getattr(x, end) if x.low is not None else x.value for name, x in costs.parameters.items()}
            size = expression.substitute(tree, {name: x for name, x in ends.items() if x is not None})
            if isinstance(size, Fraction) and size < 0:
                raise StakesError(f"{where} cannot be below zero. It is a cost, even beside a table of profits.")
        return expression.substitute(tree, {})


def conflicts(
    options: EvaluateOptions, costs: CostTable, read_by_knock_outs: Sequence[str]
) -> Iterator[tuple[object, str]]:
    """Yield (is wrong, message) pairs for options that do not go with a price, or with two scores together."""
    contenders, constraints = options.contenders, options.constraints
    scores, priced = dict.fromkeys(map(name_key, contenders.single_scores)), list(costs.prices)
    yield (
        priced and len(costs.outcomes) > 2,
        f"{Arg.PRICE} is for two outcomes, but the costs have {len(costs.outcomes)}.",
    )
    for column in priced:
        yield (
            column in costs.columns,
            f"The costs read {quoted(column)}, so every case needs it, and it can have no price.",
        )
        yield get_decision(column) in costs.actions, f"An action is called {quoted(get_decision(column))}. Rename it."
        yield options.rows.predicted and name_key(column) in scores, f"{Arg.PRICE} does not go with {Arg.PREDICTED}."
        yield (
            constraints.limits and not constraints.realtime and column not in contenders.decision,
            f"Cases that wait for {quoted(column)}, which has a price, cannot be ranked for a batch's places. Add "
            f"{Arg.REALTIME}, which keeps the limit on average and decides each case as it arrives.",
        )
    if not options.fitting.combine:
        return
    yield (
        len(scores) != 2,
        f"{Arg.COMBINE} takes just two scores, from {Arg.SCORE} or {Arg.LOWER_IS_POSITIVE}, and here there "
        f"{'is' if len(scores) == 1 else 'are'} {len(scores)}.",
    )
    for column in (x for x in priced if name_key(x) in map(name_key, read_by_knock_outs)):
        yield (
            name_key(column) == name_key(second_of(options, costs)),
            f"A knock-out reads {quoted(column)}, so it would have to be bought before {Arg.COMBINE} could choose whom "
            f"to buy it for. If the knock-out is for a code for no score, leave those cases out with {Arg.WHERE}.",
        )
    if second_of(options, costs) in costs.prices:
        limits.check_limit(len(costs.actions), limits.ACTIONS_WITH_A_PURCHASE, "actions for a rule that buys a score")


def second_of(options: EvaluateOptions, costs: CostTable) -> str:
    """Return the one of the two scores that comes second: the dearer or, at equal prices, the one named later."""
    valued = costs.with_values({name: x.high or Fraction(1) for name, x in costs.parameters.items() if x.value is None})
    columns = {name_key(name): name for name in reversed(options.contenders.single_scores)}
    order = dict.fromkeys(map(name_key, options.contenders.single_scores))
    return sorted((columns[key] for key in order), key=lambda x: (valued.price_of(x), x in costs.prices))[-1]


def are_few_unbought(problem: Problem, columns: Sequence[str]) -> list[str]:
    """Return those of these priced scores that some cases lack, but so few that those may be left out."""
    most = MOST_TO_DROP * float(problem.totals.cases.sum())
    return [column for column in columns if 0 < problem.rest.cases_lacking(column) <= most]


def with_second_score(problem: Problem, options: EvaluateOptions, costs: CostTable) -> Problem:
    """Return the problem with its model of two scores, if one is asked for. `costs` are as the user stated them.

    Raise if cases lack a priced score, unless it is the second of the two. That then has no rule of its own.
    """
    models = {model.scores[0].column: model for model in problem.models}
    second = models[second_of(options, costs)] if options.fitting.combine else None
    lacking = {x: cases for x in costs.prices if x in models and (cases := problem.rest.cases_lacking(x))}
    for column in (x for x in lacking if models[x] is not second):
        raise unbought(problem.rest, column)
    if second is None:
        return problem
    if problem.bands_of(second.scores) and not map_of(second.name, problem.cases.maps):
        raise StakesError(
            f"{quoted(second.name)} stands for bands, and a combined rule would take its numbers for raw scores. Label "
            f"its bands by their ranges, or read them through {Arg.MAP}."
        )
    first = next(x for x in problem.models if x is not second and x.name in options.contenders.single_scores)
    problem = replace(problem, combined=Model(f"{first.name} + {second.name}", first.scores, second.scores[0]))
    if not lacking:
        return problem
    if not problem.has_cases_to_calibrate(second.scores[0]):
        raise unbought(problem.rest, second.name, first.scores[0])
    note = (
        f"{quoted(second.name)} is missing for {figure(lacking[second.name])} of "
        f"{counted(float(problem.rest.totals.cases.sum()), 'case')}. The combined rule buys it for none of those, so "
        f"it could be judged. No rule on {quoted(second.name)} alone, or on both for every case, could be."
    )
    noted = replace(problem.cases, notes=[*problem.cases.notes, note])
    return replace(problem, models=[x for x in problem.models if x is not second], cases=noted)


def overruling(problem: Problem, options: EvaluateOptions, saved: Sequence[PolicySpec]) -> dict[str, Decider]:
    """Return, for each column of past decisions that was made with a saved rule's purchases, that rule.

    As in `monitor`, people who decide beside a rule have been given the scores that it bought. That is not assumed of a
    column with a price of its own, or of one that is named as today's policy.
    """
    buyer = next((spec.decider for spec in saved if spec.awaited), None)
    today = name_key(options.analysis.current or "")
    free = (x for x in options.contenders.decision if x not in problem.costs.prices)
    return {x: buyer for x in free if today not in (name_key(x), name_key(f"{x} given"))} if buyer else {}


def with_note_on_decisions(problem: Problem, options: EvaluateOptions, saved: Sequence[PolicySpec]) -> Problem:
    """Return the problem with a note on what each column of past decisions pays for the scores of a saved policy."""
    if not (awaited := list(dict.fromkeys(x for spec in saved for x in spec.awaited))):
        return problem
    bought, overruled, notes = listing(awaited), overruling(problem, options, saved), []
    for column in (x for x in options.contenders.decision if x not in problem.costs.prices):
        if column in overruled:
            notes.append(
                f"The decisions in {quoted(column)} pay for {bought} wherever the saved rule buys it. If they were "
                f"made without it, give their column a {Arg.PRICE} of 0."
            )
        else:
            notes.append(
                f"The decisions in {quoted(column)} pay nothing for {bought}. If they were made with it, give their "
                f"column a {Arg.PRICE}."
            )
    return replace(problem, cases=replace(problem.cases, notes=[*problem.cases.notes, *notes])) if notes else problem
