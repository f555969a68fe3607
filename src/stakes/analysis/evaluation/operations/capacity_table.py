"""Works out what one rule would have cost with a smaller or a larger capacity."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from fractions import Fraction

from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.batches import fewest_people
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.judging.serving import COUNT_DECIMALS, Served, lone_limit, served_at
from stakes.analysis.fitting.candidates import fit_candidate
from stakes.analysis.fitting.methods.constrained import method_within
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.core.constraints import Limit, Team
from stakes.core.results import CapacityRow, Findings
from stakes.core.results.sizes import HIDDEN_AMONG

_ROWS_EACH_SIDE = 3
# The step between rows is the largest round number within this share of the stated capacity.
_WIDEST_STEP = Fraction(2, 5)


def add_capacity_table(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add a table of what the described (chosen or recommended) rule would cost with a smaller or larger capacity."""
    described, shortlist = evaluation.described, evaluation.shortlist.policies
    # A rule that the user took in place of the model's own stays that rule at every size.
    models = evaluation.models if evaluation.eligibility.is_enforced and described in shortlist else ()
    return replace(findings, capacity_table=capacity_table(evaluation.scoring, described, shortlist, models))


def capacity_table(
    scoring: Scoring, recommended: int, shortlist: Container[int], models: Sequence[ScoredModel] = ()
) -> tuple[CapacityRow, ...]:
    """Return a row for each of several sizes of the capacity, budget or team, with one policy's total cost there.

    The policy is that at position `recommended` or, if the limit does not affect it, the best that it does. The table
    is empty unless there is just one limit, on one action, and it affects some model's rule. Under targets, the rule of
    one of `models` is fitted again for each size, and a size at which it cannot keep them has no row.
    """
    problem = scoring.problem
    if (stated := lone_limit(problem)) is None:
        return ()
    if (position := _limited_policy(scoring, stated, recommended, shortlist)) is None:
        return ()
    team = problem.constraints.team
    sizes = _team_sizes_to_try(problem, team) if team else _sizes_to_try(stated)
    candidate = scoring.candidates[position]
    model = next((x for x in models if x.name == candidate.model and candidate.traits.follows_costs), None)
    if is_tuned_again := bool(model and problem.constraints.targets):
        assert model
        by_size = {size: _tuned_again(scoring, position, model, stated, size) for size in sizes}
        sizes, served = [x for x in sizes if by_size[x]], list(filter(None, by_size.values()))
    else:
        served = served_at(problem, candidate.when_judged(problem.splits), problem.splits.judged, sizes)
    limits = [replace(stated, bound=size) for size in sizes]
    teams = [int(size / team.cases_each) if team else 0 for size in sizes]
    policy, batches = scoring.policies[position], problem.pool(problem.splits.judged).batches
    rows = (
        CapacityRow(
            policy=policy.name,
            capacity=limit.bound,
            limit=str(limit),
            is_stated=limit == stated,
            used=round(each.used, COUNT_DECIMALS),
            total_cost=(policy.total_cost or 0) - saving,
            saving_per_batch=float(saving) / batches,
            staff=people if team else None,
            small=small,
            is_tuned_again=is_tuned_again,
        )
        for limit, people, each, small in zip(limits, teams, served, _too_near_to_show(served), strict=True)
        for saving in [each.saving - served[0].saving - scoring.pay_of(people - teams[0])]
    )
    return tuple(sorted(rows, key=lambda row: row.capacity))


def _tuned_again(scoring: Scoring, position: int, model: ScoredModel, stated: Limit, size: Fraction) -> Served | None:
    """Refit the rule at `position` with the limit `stated` changed to `size`, and return its use of it and its saving.

    It is None if no rule keeps the targets. The `saving` is minus the total cost before a team's pay, as only the
    differences between sizes are used. At the stated size, the existing rule is used.
    """
    if (limit := replace(stated, bound=size)) != stated:
        constraints = scoring.problem.constraints.replacing(stated, limit)
        rule = fit_candidate(method_within(scoring.candidates[position], constraints), model.within(constraints))
        if rule is None:
            return None
        scoring, position = Scoring(scoring.problem.with_constraints(constraints), [rule], scoring.fixed_costs), 0
    policy, used = scoring.policies[position], scoring.moments.workload(position, limit).sum()
    cases = policy.workload[limit.subject] or 0
    return Served(float(used), float(cases), Fraction(policy.staff_cost - (policy.total_cost or 0)))


def _limited_policy(scoring: Scoring, limit: Limit, recommended: int, shortlist: Container[int]) -> int | None:
    """Return the position of the recommended policy or, if the limit does not affect it, of the best that it does.

    Only a model's policies count. It is None if the limit affects none of them.
    """

    def is_limited(position: int) -> bool:
        """Return whether this is a model's policy, and the limit can turn its cases away or make it pay overtime."""
        candidate = scoring.candidates[position]
        return candidate.model is not None and any(
            decider.is_bound_by(limit) or (decider.asks_for(limit) and decider.pays_overtime(limit))
            for decider in candidate.when_judged(scoring.problem.splits)
        )

    return scoring.preferred(filter(is_limited, scoring.choices), recommended, shortlist)


def _sizes_to_try(limit: Limit) -> list[Fraction]:
    """Return the sizes of a capacity or budget to tabulate: the stated one, then up to three round ones on each side.

    A capacity in cases also gets the stated size plus one.
    """
    size, step = limit.bound, _round_step(limit)
    below = [step * (math.ceil(size / step) - steps) for steps in range(1, _ROWS_EACH_SIDE + 1)]
    above = [step * (math.floor(size / step) + steps) for steps in range(1, _ROWS_EACH_SIDE + 1)]
    sizes = dict.fromkeys([size, *below, *above, *([] if limit.is_share or limit.is_money else [size + 1])])
    return [each for each in sizes if each >= 0 and not (limit.is_share and each > 1)]


def _team_sizes_to_try(problem: Problem, team: Team) -> list[Fraction]:
    """Return the capacity in cases of the chosen team, then of a few people fewer and more, and of nobody.

    A team too small for the work that the knock-outs force is left out.
    """
    changes = sorted(range(-_ROWS_EACH_SIDE, _ROWS_EACH_SIDE + 1), key=abs)
    sizes = dict.fromkeys([*(team.bound + change * team.cases_each for change in changes), Fraction(0)])
    least = fewest_people(problem) * team.cases_each
    return [size for size in sizes if size >= least]


def _round_step(limit: Limit) -> Fraction:
    """Return the step between the table's sizes: 1, 2 or 5 times a power of ten, to suit the limit's size."""
    widest = limit.bound * _WIDEST_STEP
    if limit.is_money:
        widest = widest or Fraction(1)
    else:
        widest = (widest or Fraction(1, 100)) if limit.is_share else max(widest, Fraction(1))
    power = Fraction(10) ** (len(str(widest.numerator)) - len(str(widest.denominator)) - 1)
    return max(step for times in (1, 2, 5, 10, 20, 50) if (step := power * times) <= widest)


def _too_near_to_show(served: Sequence[Served]) -> list[bool]:
    """Return, for each size of a capacity, whether its row must be hidden from reports.

    It must if the number of cases that it serves differs from that of an earlier, shown row by under 5, but not by 0.
    The difference between the two rows would give those cases away.
    """
    shown: list[float] = []
    too_near = []
    for each in served:
        too_near.append(any(0 < round(abs(each.cases - other), COUNT_DECIMALS) < HIDDEN_AMONG for other in shown))
        if not too_near[-1]:
            shown.append(each.cases)
    return too_near
