"""Floors and targets: who keeps them, how surely, and at what cost."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.fitting.candidates import fit_candidate
from stakes.analysis.fitting.methods.calibrated import Calibrated
from stakes.analysis.fitting.methods.constrained import Constrained, flagged_fallback, is_priced, reach
from stakes.analysis.fitting.methods.segmented import Segmented, segmented_method
from stakes.analysis.fitting.methods.tuned import Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.proportions import wilson
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array
from stakes.core.numbers import Number, figure, percent
from stakes.core.results import Caveat, Floors, PolicyResult, TargetResult
from stakes.core.targets import POSITIVE_RATE, SHARE, Target
from stakes.core.words import series


def _counts(scoring: Scoring, position: int) -> Array:
    """(actions, outcomes)."""
    return np.array([[float(cell[0] or 0) for cell in row] for row in scoring.sums[position]])


def _rate(scoring: Scoring, position: int, target: Target) -> Number | None:
    return target.rate([[cell[0] for cell in row] for row in scoring.sums[position]])


def missed_targets(scoring: Scoring, position: int) -> dict[str, Number | None]:
    """By name, the rates that miss their bound on the judged cases."""
    reached = {target: _rate(scoring, position, target) for target in scoring.problem.targets}
    return {target.name: rate for target, rate in reached.items() if not target.is_kept_at(rate)}


def passes_targets(scoring: Scoring, position: int) -> bool:
    """Whether the targets let a policy be recommended.

    A rule tuned to sit on a bound misses it on about half of all samples, so it is barred only if its whole interval
    does. That allowance is not for bands whose flagged cases a capacity changes after they are tuned.
    """
    problem, misses = scoring.problem, missed_targets(scoring, position)
    changed_by_capacity = problem.capacity and len(problem.costs.actions) > 2 and flagged_fallback(problem) is None
    candidate = scoring.candidates[position]
    if not (candidate.traits.keeps_floors or candidate.made_as == Constrained.name) or changed_by_capacity:
        return not misses and (problem.assure is None or chance_of_holding(scoring, position) >= problem.assure)
    evidence, counts = problem.evidence(problem.splits.judged), _counts(scoring, position)
    return all(
        any(target.is_kept_at(float(end)) for end in wilson(np.array(float(rate)), evidence.cases(target, counts)))
        for target in problem.targets
        if (rate := misses.get(target.name)) is not None
    )


def chance_of_holding(scoring: Scoring, position: int) -> float:
    """That the final rule keeps every target in the long run, going by what it does on the judged cases."""
    problem, candidate = scoring.problem, scoring.candidates[position]
    counts = _counts(scoring, scoring.final_rules.get(position, position))
    if candidate.by_fold and position not in scoring.final_rules:
        counts = _counts(Scoring(problem, [candidate], on_tuning_rows=True), 0)
    evidence = problem.evidence(problem.splits.judged)
    # A rule that treats all alike leaves only the mix of outcomes to chance.
    is_alike = np.count_nonzero(counts.sum(axis=1)) == 1 and not candidate.final.reads(None)

    def chance(target: Target) -> float:
        rate = target.rate(counts.tolist())
        is_fixed = is_alike and (rate is None or target.measure not in (POSITIVE_RATE, "precision"))
        return float(target.is_kept_at(rate) if is_fixed else evidence.chance(target, counts))

    return math.prod(map(chance, problem.targets))


def target_findings(
    scoring: Scoring, policies: Sequence[PolicyResult], models: Sequence[ScoredModel], chosen: int
) -> tuple[Floors | None, list[Caveat]]:
    """`policies` are the scored ones, with `eligible` and `meets_floors` filled in. `chosen` is the recommended one."""
    problem = scoring.problem
    if not problem.targets:
        return None, []
    rules = {(policy.model, policy.rule): policy for policy in policies}
    costs: dict[str, Number | None] = {}
    for model in models:
        kept = rules.get((model.name, Constrained.name))
        free = rules.get((model.name, Tuned.name)) if problem.has_only_floors else rules[model.name, Calibrated.name]
        costs[model.name] = (kept.total_cost or 0) - (free.total_cost or 0) if kept and free else None
    eligible = [position for position, policy in enumerate(policies) if policy.eligible]
    is_enforced = passes_targets(scoring, eligible[0])
    chance = chance_of_holding(scoring, chosen) if is_enforced else None
    own = next((model for model in models if model.name == policies[chosen].model), None)
    is_short = problem.assure is not None and (chance or 0) < problem.assure
    findings = Floors(
        floors={target.name: target.bound for target in problem.targets if target.is_floor},
        met=any(policies[position].meets_floors for position in eligible),
        enforced=is_enforced,
        cost=costs,
        targets=tuple(_results(scoring, chosen, own)),
        assure=problem.assure,
        chance=chance,
        cases_needed=_cases_needed(own) if own and is_short else None,
    )
    return findings, [
        caveat for model in models for caveat in _caveats(scoring, model, rules.get((model.name, Constrained.name)))
    ]


def _results(scoring: Scoring, chosen: int, model: ScoredModel | None) -> Iterator[TargetResult]:
    problem, is_constrained = scoring.problem, scoring.candidates[chosen].traits.keeps_floors
    for target in problem.targets:
        rate = _rate(scoring, chosen, target)
        yield TargetResult(
            name=target.name,
            measure=target.measure,
            action=None if target.is_floor else problem.costs.actions[target.action],
            at_least=None if target.is_most else target.bound,
            at_most=target.bound if target.is_most else None,
            reached=rate,
            kept=target.is_kept_at(rate),
            cost=_cost_of(scoring, chosen, model, target) if model and is_constrained else None,
            target=target,
        )


def _cost_of(scoring: Scoring, chosen: int, model: ScoredModel, target: Target) -> Number | None:
    """Against the rule that the model would have had without just this target."""
    own = scoring.policies[chosen].total_cost or 0
    is_segmented = scoring.candidates[chosen].kind == Segmented.name
    if len(scoring.problem.targets) == 1 and not is_segmented:
        return own - (scoring.policies[scoring.of_model(model.name)[Calibrated.name]].total_cost or 0)
    model = model.with_targets([other for other in scoring.problem.targets if other != target])
    problem = model.problem.everyone
    freer = fit_candidate(segmented_method(problem) if is_segmented else Constrained(), model)
    return own - (Scoring(problem, [freer], scoring.fixed_costs).policies[0].total_cost or 0) if freer else None


def _cases_needed(model: ScoredModel) -> float | None:
    """To tune on. None too if the tuning rows did assure the rule, and only the judged ones cast doubt on it."""
    problem, families = model.problem.everyone, reach(model)
    if any(not each.at_position.min() for each in families):
        return None
    factor = min(filter(None, (each.times_the_cases() for each in families)), default=None)
    return factor and float(f"{factor * problem.totals.counts(problem.splits.tuning).sum():.2g}")


def _rate_in_words(problem: Problem, target: Target, rate: str) -> str:
    action = problem.costs.actions[target.action]
    if target.is_floor:
        return f"{target.name} of {rate}"
    if target.measure == SHARE:
        return f'"{action}" for {rate} of the cases'
    return f'a rate of {problem.costs.outcomes[problem.positive or 0]} of {rate} among those that get "{action}"'


def _caveats(scoring: Scoring, model: ScoredModel, kept: PolicyResult | None) -> Iterator[Caveat]:
    problem = scoring.problem
    wanted = series(_rate_in_words(problem, target, target.wanted) for target in problem.targets)
    if kept is None:
        within = f", within the {'budget' if problem.limits.budget else 'capacity'}" if problem.limits else ""
        rows = ", on the cases that set the rules" * (problem.splits.basis == "held-out")
        subject = f"No rule was found on {model.name} that" if is_priced(problem) else f"No threshold of {model.name}"
        yield Caveat("floor-out-of-reach", f"{subject} gives {wanted}{within}{rows}.{_nearest(model)}")
    elif kept.missed_floors:
        has = series(
            f"no {target.name}" if rate is None else _rate_in_words(problem, target, percent(rate))
            for target in problem.targets
            if target.name in kept.missed_floors
            for rate in [kept.missed_floors[target.name]]
        )
        excused = passes_targets(scoring, scoring.position(kept.name))
        why = "That miss could be chance." if excused else "That is too large a miss to be chance."
        yield Caveat("floor-missed", f"{kept.name} was tuned for {wanted}, but on the judged cases it has {has}. {why}")


def _nearest(model: ScoredModel) -> str:
    """On each side of the conflict: what one target can reach while the others are kept."""
    problem, families, options = model.problem, reach(model), []
    for target in problem.targets:
        if reached := [rate for each in families if (rate := each.nearest(target)) is not None]:
            options.append(_rate_in_words(problem, target, figure(100 * max(reached, key=target.slack), 3) + "%"))
    if not options:
        return ""
    others = " while keeping to the rest" * (len(problem.targets) > 1)
    return f" The nearest that can be had{others} is {', or else '.join(options)}."
