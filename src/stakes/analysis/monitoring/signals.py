"""Lists what is watched in the monitored cases, and how large a change in each has to be to matter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.monitoring.cells import Cells
from stakes.analysis.monitoring.reference import marks, needs_outcomes
from stakes.analysis.monitoring.watches import Looks, Rise, Run, Season, Shift, Watch, score_shift
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import GreatestShare, Limit, Target
from stakes.core.results.alarms import AlarmKind

# A change matters from this share of the reference.
MATERIAL = 0.15
# A cost that the scores did not predict is not the season's doing, so it takes less.
MATERIAL_IF_UNPREDICTED = 0.05
# Any other cost must creep up by the first of these, or jump by a material share to at least the second.
_MOST_OF_A_SEASON, _LEAST_AFTER_A_JUMP = 0.25, 0.08
# An action's share moves further than the cost does, for the same drift in the cases.
_LARGE_RISE, _LARGE_FALL, _LEAST_SHARE = 1 / 2, 1 / 3, 0.001
# The reference may lack so many cases of a kind by luck.
_UNSEEN_CASES = 2

Figures = Callable[[Run], tuple[float, float | None]]


@dataclass(frozen=True)
class Signal:
    """This is a watch, with what an alarm from it is called. `figures` gives a run's value and what that is against."""

    kind: AlarmKind
    subject: str | None
    watch: Watch
    figures: Figures


def _ends(run: Run) -> tuple[Array, Array]:
    """Return a run's start and stop as arrays, which is how a watch takes them."""
    return np.array([run.start]), np.array([run.stop])


def _above(watch: Rise, level: float, sign: int = 1, against: float | None = None) -> Figures:
    """Return the figures of a watch whose excess is over `level`, or under it if `sign` is -1."""
    return lambda run: (level + sign * float(watch.level(*_ends(run))[0]), level if against is None else against)


def falling(watch: Rise) -> Rise:
    """Return the watch for a fall in the same level."""
    return replace(watch, excess=-watch.excess)


def _money_watch(cells: Cells, prices: Array, factor: Array, level: float, variance: float, looks: Looks) -> Rise:
    """Return the watch for a rise above `level` in the cost per case at these `prices`, as yet without an `error`.

    `variance` is that of one of the reference's cases. It steadies a period whose few cases happen to be alike.
    """
    sizes, totals = cells.money(prices, factor)
    means = np.full(cells.size, totals.sum() / max(sizes.sum(), tolerances.TINY))
    own = cells.variances(cells.deviations(prices, means), factor)
    variances = np.maximum(own, (own + variance * cells.total(factor**2 * cells.squares)) / 2)
    scale = cells.monitored.reference.cost_scale
    season = Season(_MOST_OF_A_SEASON * scale, MATERIAL * scale, looks.lead_in)
    return Rise(sizes, totals - level * sizes, variances, 0.0, _LEAST_AFTER_A_JUMP * scale, season=season)


def shift_of(cells: Cells) -> Shift | None:
    """Return the watch on the distribution of these cases' scores, or None if the policy cannot support one."""
    reference = cells.monitored.reference
    size = reference.bands.size
    by_band = np.bincount(cells.slices * size + cells.bands, cells.promised * cells.weights, cells.size * size)
    return score_shift(reference, by_band.reshape(-1, size), cells.total(cells.promised**2 * cells.squares))


def shift_signals(cells: Cells, looks: Looks) -> Iterator[Signal]:
    """Yield the signals that the cases have changed, which need no outcomes and go by the policy's own decisions."""
    cells, reference = cells.own, cells.monitored.reference
    if shift := shift_of(cells):
        yield Signal("scores", None, shift, lambda run: (float(shift.psi(*_ends(run))[0]), None))
    labels, flag = cells.moments.problem.labels, reference.spec.flag
    # Of two actions, one's share tells the other's.
    for action in [flag or 0] if len(labels.actions) == 2 else range(len(labels.actions)):
        share = float(reference.action_shares[action])
        watch = _rate_watch(cells, GreatestShare(labels, Fraction(1), action), share, reference.independent_cases)
        watch = replace(watch, leeway=MATERIAL * min(share, 1 - share))
        # The changes are of the action's share or of the rest, whichever is smaller.
        grows, shrinks = (max(each * min(share, 1 - share), _LEAST_SHARE) for each in (_LARGE_RISE, _LARGE_FALL))
        up, down = (grows, shrinks) if share <= 0.5 else (shrinks, grows)
        yield Signal("share", labels.actions[action], rise := replace(watch, least=up), _above(rise, share))
        fall = replace(falling(watch), least=down)
        yield Signal("share", labels.actions[action], fall, _above(fall, share, -1))
    if (profile := reference.spec.promise.profile) and (cost := _predicted_cost_watch(cells, cells.promised, looks)):
        cost = replace(cost, leeway=_LEAST_AFTER_A_JUMP * reference.cost_scale)
        yield Signal("expected-cost", None, cost, _above(cost, profile.expected_cost))
        # A fall is no harm in itself, so only one that suggests a fault in the data counts.
        fall = replace(falling(cost), least=_LARGE_FALL * reference.cost_scale, season=None)
        yield Signal("expected-cost", None, fall, _above(fall, profile.expected_cost, -1))


def _predicted_cost_watch(cells: Cells, factor: Array, looks: Looks) -> Rise | None:
    """Return the watch on the cost that the scores predict, under a `factor` on the cells. None without a profile."""
    reference = cells.monitored.reference
    if (profile := reference.spec.promise.profile) is None or cells.expected_prices is None:
        return None
    watch = _money_watch(
        cells, cells.expected_prices, factor, profile.expected_cost, reference.predicted_variance, looks
    )
    # The reference's own cases were a sample of the scores and amounts too.
    of_one_case = watch.variances.sum() / max(float(factor**2 @ cells.squares), tolerances.TINY)
    return replace(watch, error=float(np.sqrt(of_one_case / reference.independent_cases)))


def counted_towards(cells: Cells, target: Target) -> tuple[Array, Array, Array]:
    """Return the share of each cell's cases that count towards a target's rate, the share that it is among, and the
    factor on the cell's sums. The factor is zero throughout a slice for which the rate cannot be known.
    """
    shape = cells.moments.problem.coefficients.shape[:2]
    used, among = (marks(each, shape) for each in (target.usage, target.among))
    shares = [(cells.actions * each.T[cells.moments.outcomes]).sum(axis=1) for each in (used, among)]
    if not needs_outcomes(target):
        return shares[0], shares[1], cells.population * (not cells.lacks_other_actions)
    is_known = np.asarray(cells.is_known[:, among.any(axis=1)].all(axis=1))
    return shares[0], shares[1], cells.representing * is_known[cells.slices]


def _rate_watch(cells: Cells, target: Target, level: float, cases: float, is_judged: Array | None = None) -> Rise:
    """Return the watch for a rise in a target's rate above `level`, which rests on so many independent `cases`."""
    used, among, factor = counted_towards(cells, target)
    factor = factor if is_judged is None else factor * is_judged[cells.slices]
    # The mean of the variance as seen and as due serves better than either where counts are small.
    spread = ((used - level * among) ** 2 + level * (1 - level) * among) / 2
    return Rise(
        sizes=cells.total(factor * cells.weights * among),
        excess=cells.total(factor * cells.weights * (used - level * among)),
        variances=cells.total(factor**2 * cells.squares * spread),
        error=float(np.sqrt(max(level * (1 - level), 0) / cases + (_UNSEEN_CASES / cases) ** 2)),
        least=0.0,
    )


def limit_use(cells: Cells, limit: Limit) -> tuple[Array, Array] | None:
    """Return how much of a limit each cell uses, and its part of what its batch is allowed.

    It is None if that is unknown: for a count that was stated for no batch, or a share of cases that the file lacks.
    """
    moments, problem = cells.moments, cells.moments.problem
    if not (limit.is_share or problem.constraints.per or problem.volume):
        return None
    if cells.lacks_other_actions and (limit.is_share or not problem.constraints.per):
        return None
    amounts = problem.constraints.amounts
    used = sum(cells.actions[:, x.action] * moments.amounts[:, amounts.index(x.amount)] for x in limit.usage)
    [slots] = (use.slots for use in moments.decisions[cells.policy].allocation.limit_uses if use.limit == limit)
    cases = cells.population * cells.weights
    return cells.population * used, slots[moments.groups] * cases / np.bincount(moments.groups, cases)[moments.groups]


def constraint_signals(cells: Cells, is_judged: Array) -> Iterator[Signal]:
    """Yield the signals that a target or a limit is missed. `is_judged` marks the periods whose outcomes count."""
    reference, constraints = cells.monitored.reference, cells.moments.problem.constraints
    for target in constraints.targets:
        then, cases = reference.rate(target)
        # The rate must be past the bound, and also clearly worse than the promise's own.
        bound = float(target.bound)
        level, sign = (max(then, bound), 1) if target.is_upper_bound else (min(then, bound), -1)
        watch = _rate_watch(cells, target, level, cases, is_judged if needs_outcomes(target) else None)
        watch = replace(watch if sign > 0 else falling(watch), least=MATERIAL * min(then, 1 - then) - abs(level - then))
        yield Signal("target", target.name, watch, _above(watch, level, sign, against=then))
    for limit in constraints.limits:
        if limit.price_cap is None and (use := limit_use(cells, limit)):
            used, allowed = use
            variances = cells.total((used / cells.weights) ** 2 * cells.squares)
            served = reference.independent_cases * reference.action_shares[list(limit.actions)].sum()
            watch = Rise(cells.total(allowed), cells.total(used - allowed), variances, max(served, 1) ** -0.5, MATERIAL)
            yield Signal("limit", limit.name, watch, _above(watch, 1.0))


def _cost_watch(cells: Cells, is_judged: Array, looks: Looks) -> Rise:
    """Return the watch on the real cost per case against the promise, in the periods that `is_judged` marks."""
    reference = cells.monitored.reference
    factor, variance = cells.costed * is_judged[cells.slices], reference.cost_error**2 * reference.independent_cases
    watch = _money_watch(cells, cells.prices, factor, reference.spec.promise.cost_per_case, variance, looks)
    return replace(watch, error=reference.cost_error)


def overruling_signals(cells: Cells, is_judged: Array, looks: Looks) -> Iterator[Signal]:
    """Yield the signal that the scores predict a higher cost for the real decisions than for the policy's own.

    People may know more than the scores. So there is no such signal if the outcomes that are known show that such
    decisions did under half the harm that was predicted.
    """
    done, own = cells.expected_prices, cells.own.expected_prices
    if cells.own is cells or done is None or own is None or cells.lacks_other_actions:
        return
    sizes, excess = cells.money(done - own, cells.promised)
    least, cost = MATERIAL * cells.monitored.reference.cost_scale, _cost_watch(cells, is_judged, looks)
    # Where the whole cost is unknown, the cases whose outcomes are unseen are taken to be as the scores predict.
    seen, unpredicted = cells.money(cells.prices - done, cells.observed * is_judged[cells.slices])
    harm = np.where(cost.sizes > 0, cost.excess, excess + unpredicted)
    is_tested = (seen > 0) & (excess >= least / 2 * sizes)
    if is_tested.any() and harm @ is_tested < excess @ is_tested / 2:
        return
    _, totals = cells.money(own, cells.promised)

    def figures(run: Run) -> tuple[float, float]:
        size, of_rule, more = (float(each[run.start : run.stop].sum()) for each in (sizes, totals, excess))
        return (of_rule + more) / size, of_rule / size

    # A period in which the rule was followed has no variance of its own, and would be taken into a run for nothing.
    variances = cells.variances(done - own, cells.promised)
    variances = np.maximum(variances, sizes * variances.sum() / max(sizes.sum(), tolerances.TINY))
    yield Signal("decisions", None, Rise(sizes, excess, variances, 0.0, least), figures)


def _surprise(cells: Cells, values: Array, factor: Array, sizes: Array | None = None) -> Rise:
    """Return the watch on the total of `values`, by action and outcome, against what the scores predicted of it.

    The level is an average over `sizes`, which by default are the predicted totals. It matters from `MATERIAL` up.
    """
    reference, outcomes = cells.monitored.reference, cells.moments.outcomes
    by_outcome = cells.actions @ values  # (cells, outcomes)
    due = (by_outcome * cells.chances).sum(axis=1)
    gaps = by_outcome - due[:, None]
    # The mean of the variance as seen and as due serves better than either where counts are small.
    spread = gaps**2 * (cells.chances + np.eye(gaps.shape[1])[outcomes]) / 2
    weights, is_used = factor * cells.weights, cells.total(factor) > 0
    sizes = cells.total(weights * due) if sizes is None else sizes

    # The rates that predict come from the reference's cases, and are least sure in bands that were thin then.
    everyone = cells.promised * cells.weights * is_used[cells.slices]
    growth = np.full(len(weights), everyone.sum() / reference.spec.promise.cases)
    if reference.cases is not None:
        then = np.maximum(reference.cases.sum(axis=(0, 1)), reference.weight_of_one.min())
        growth = (np.bincount(cells.bands, everyone, len(then)) / then)[cells.bands]
    unseen = _UNSEEN_CASES * np.ptp(values, axis=1).max() * everyone.sum() / reference.independent_cases
    variance = (weights * growth) @ (spread @ reference.weight_of_one) + unseen**2
    return Rise(
        sizes=sizes,
        excess=cells.total(weights * gaps[np.arange(len(gaps)), outcomes]),
        variances=cells.total(factor**2 * cells.squares * spread.sum(axis=1)),
        error=float(np.sqrt(variance) / sizes.sum()) if sizes.any() else 0.0,
        least=MATERIAL,
    )


def counts(watch: Rise, sign: int) -> Figures:
    """Return the figures of a watch on a count against its prediction: how many there were, and how many were due."""

    def figures(run: Run) -> tuple[float, float]:
        due = float(watch.sizes[run.start : run.stop].sum())
        return due + sign * float(watch.excess[run.start : run.stop].sum()), due

    return figures


def count_watch(cells: Cells, actions: list[int], outcome: int, is_judged: Array) -> Rise:
    """Return the watch on the number of cases that got one of these actions and have the outcome."""
    values = np.zeros(cells.moments.problem.coefficients.shape[:2])
    values[actions, outcome] = 1
    return _surprise(cells, values, cells.observed * is_judged[cells.slices])


def loss_watch(cells: Cells, outcome: int, is_judged: Array, factor: Array | None = None) -> Rise | None:
    """Return the watch on what the cases with an outcome cost, against what such cases were predicted to cost.

    The two can differ only by a column that is known after the outcome, so it is None without one.
    """
    reference, moments = cells.monitored.reference, cells.moments
    if not moments.problem.known_after or (prices := reference.foreseen_prices) is None:
        return None
    # By slice and action, the predicted cost of that outcome over its predicted number of cases.
    chances = cells.actions * (cells.promised * cells.chances[:, outcome] * ~cells.is_unforeseeable)[:, None]
    totals, cases = (cells.total(chances * x) for x in (moments.first @ prices[:, outcome].T, cells.weights[:, None]))
    usual = ((totals / np.maximum(cases, tolerances.TINY))[cells.slices] * cells.actions).sum(axis=1)
    factor = (cells.observed if factor is None else factor) * is_judged[cells.slices]
    factor = factor * (moments.outcomes == outcome) * (usual > 0)
    due, (_, booked) = (
        cells.total(factor * cells.weights * usual),
        cells.money(moments.own_prices(cells.policy), factor),
    )
    # A loss is taken to vary by about as much as its mean.
    cases_then = max(reference.independent_cases * reference.outcome_shares[outcome], 1)
    return Rise(due, booked - due, cells.total((factor * usual) ** 2 * cells.squares), cases_then**-0.5, MATERIAL)


def outcome_signals(cells: Cells, is_judged: Array, looks: Looks, *, has_shifted: bool = False) -> Iterator[Signal]:
    """Yield the signals that the outcomes are worse than promised or predicted, in the periods of `is_judged`.

    If the cases have already set off an alarm (`has_shifted`), a rise in cost is not put down to the season.
    """
    reference, problem = cells.monitored.reference, cells.moments.problem
    cost, promised = _cost_watch(cells, is_judged, looks), reference.spec.promise.cost_per_case
    factor, figures = cells.costed * is_judged[cells.slices], _above(cost, promised)
    least = MATERIAL_IF_UNPREDICTED * reference.cost_scale
    is_dearer = replace(cost, least=least, season=None)
    if reference.predicts:
        # Counts are steadier than skewed amounts, so each outcome is first priced at its mean.
        means = np.array(problem.roles.mean_costs, float) if reference.mean_costs is None else reference.mean_costs
        by_counts = replace(_surprise(cells, means, factor, cost.sizes), least=least, provided=is_dearer)
        yield Signal("outcomes", None, by_counts, figures)
    if (predicted := _predicted_cost_watch(cells, factor, looks)) and cells.expected_prices is not None:
        unpredicted = cells.total(factor * ((cells.prices - cells.expected_prices) * cells.moments.first).sum(axis=1))
        if problem.positive is not None and (losses := loss_watch(cells, problem.positive, is_judged, cells.costed)):
            # The scores say how many cases are positive, and not how much each loses.
            yield Signal("losses", None, replace(is_dearer, excess=losses.excess, provided=is_dearer), figures)
            unpredicted = unpredicted - losses.excess
        yield Signal("outcomes", None, replace(is_dearer, excess=unpredicted, provided=is_dearer), figures)
        if problem.positive is not None and not cells.monitored.seen:
            # Where the amounts have moved the other way, the cost can keep its promise although the model has not.
            watch = count_watch(cells, list(range(len(problem.costs.actions))), problem.positive, is_judged)
            does_harm = replace(is_dearer, excess=unpredicted, least=MATERIAL * reference.cost_scale)
            yield Signal("positives", None, replace(watch, provided=does_harm), counts(watch, 1))
        # What is left is a rise that the cases foretold. The prediction tells best whether that is more than a season.
        cost = replace(cost, season=None, provided=predicted)
    yield Signal("cost", None, replace(cost, season=None, provided=None) if has_shifted else cost, figures)
    if problem.positive is None or not reference.predicts:
        return
    for action in cells.monitored.seen:
        # Where the whole cost is known, a count that has done it no harm is no miss.
        watch = count_watch(cells, [action], problem.positive, is_judged)
        watch = replace(watch, provided=is_dearer if cost.sizes.any() else None)
        yield Signal("positives", problem.costs.actions[action], watch, counts(watch, 1))
        # Fewer positives among the cases let through is good news. Among those acted on, it is wasted work.
        if action != cells.monitored.mildest:
            yield Signal("positives", problem.costs.actions[action], fall := falling(watch), counts(fall, -1))
