"""Explains which measure favours which model, and why cost disagrees with the usual measures."""

from collections.abc import Container, Sequence

from stakes.analysis.costing.pricing import cheapest, saving
from stakes.core.costs import CostTable, Sides
from stakes.core.numbers import Number, amount, figure, percent
from stakes.core.results import PolicyResult
from stakes.core.words import series

_MEASURES = ("auc", "accuracy", "sensitivity", "specificity", "precision")
# A sentence on two policies names at most this many cells of the cost table.
_MOST_CELLS = 4


def favoured_by(policies: Sequence[PolicyResult], ranked_by: str) -> dict[str, tuple[str, ...]]:
    """Return the names of the best models by each measure: AUC, accuracy, sensitivity, specificity, precision and cost.

    A measure that some model lacks favours none. `ranked_by` names the field that holds the cost. A model is measured
    at its shortlisted rules, if it has any, since another of its rules could lead by flagging almost nobody.
    """
    standing_for = {policy.model for policy in policies if policy.shortlisted}
    contenders = {x.name: x for x in policies if x.model is not None and (x.shortlisted or x.model not in standing_for)}
    models = {policy.model for policy in contenders.values()}

    def leaders(losses: dict[str, Number | None]) -> tuple[str, ...]:
        """Return the names of the models whose policy has the least loss, where `losses` is by policy name.

        The tuple is empty if some model has no policy with a known loss.
        """
        if {contenders[name].model for name, loss in losses.items() if loss is not None} != models:
            return ()
        return tuple(dict.fromkeys(str(contenders[name].model) for name in cheapest(losses)))

    favoured = {}
    for measure in _MEASURES:
        values = {name: getattr(policy.metrics, measure) for name, policy in contenders.items()}
        favoured[measure] = leaders({name: None if value is None else -value for name, value in values.items()})
    return {**favoured, "cost": leaders({name: getattr(policy, ranked_by) for name, policy in contenders.items()})}


def diagnose(
    costs: CostTable,
    sides: Sides | None,
    policies: Sequence[PolicyResult],
    ranked_by: str,
    least_cost_names: Container[str] = (),
) -> list[str]:
    """Return sentences that explain why the winning policy is cheaper than those that look better on other measures.

    `least_cost_names` names the rules that give each case its action of least expected cost.
    """
    contenders = [policy for policy in policies if policy.model is not None and getattr(policy, ranked_by) is not None]
    if len(contenders) < 2:
        return []
    favoured = favoured_by(policies, ranked_by)
    ranking = sorted(
        contenders, key=lambda policy: (not policy.shortlisted, not policy.eligible, getattr(policy, ranked_by))
    )
    winner, sentences, rivals = ranking[0], [], []
    if len({policy.model for policy in contenders}) > 1:
        sentences.append(_leaders_sentence(favoured))
    tuned = next((x for x in ranking if x.model == winner.model and x.rule == "tuned"), None)
    weighs_cases = winner.name in least_cost_names and set(winner.reads) & set(costs.columns)
    if weighs_cases and tuned and tuned.eligible and ((lead := saving(winner, tuned, None)).total or 0) > 0:
        before = getattr(tuned, ranked_by)
        share = f" ({percent(1 - getattr(winner, ranked_by) / before)})" if before > 0 else ""
        # Bands of more actions are tuned without the capacity, so they need not be the best under it.
        plain = "the bands tuned" if tuned.capacity and len(costs.actions) > 2 else "the best cut"
        sentences.append(
            f"Weighing each case's own costs beats {plain} on the score alone, {tuned.name}, "
            f"by {amount(lead.per_case)} a case{share}."
        )
    if favoured["auc"] and winner.model not in favoured["auc"]:
        rivals.append(next(policy for policy in ranking if policy.model in favoured["auc"]))
        sentences.append("AUC averages over all thresholds and ignores costs; only the threshold in use is paid for.")
    if favoured["accuracy"]:
        accurate = max(ranking, key=lambda policy: policy.metrics.accuracy or 0)
        if accurate is not winner and accurate.metrics.accuracy != winner.metrics.accuracy:
            rivals.append(accurate)
            sentences.append(f"{accurate.name} is the most accurate, but accuracy prices every error alike.")
    for rival in {policy.name: policy for policy in rivals or ranking[1:2]}.values():
        sentences += _trade_off_sentence(costs, sides, winner, rival)
    return sentences


def _leaders_sentence(favoured: dict[str, tuple[str, ...]]) -> str:
    """Return one sentence on which models each measure favours, such as "Cost favours a; AUC favours b"."""
    measures: dict[tuple[str, ...], list[str]] = {}
    for measure in ("cost", *_MEASURES):
        if favoured[measure]:
            measures.setdefault(favoured[measure], []).append("AUC" if measure == "auc" else measure)
    clauses = [
        f"{series(names)} {'favours' if len(names) == 1 else 'favour'} {series(models)}"
        + (" equally" if len(models) > 1 else "")
        for models, names in measures.items()
    ]
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def _trade_off_sentence(costs: CostTable, sides: Sides | None, winner: PolicyResult, rival: PolicyResult) -> list[str]:
    """Return a list of one sentence on where the winner's cost differs from the rival's, as counts and money.

    It names the (action, outcome) pairs that differ most, as in "12 fewer false negatives (saving 600)", and any
    difference in fixed cost. The list is empty if the counts are unknown or nothing differs.
    """
    if any(all(cell.count is None for cell in each.cells) for each in (winner, rival)):
        return []
    same = winner.cases == rival.cases or winner.cases is None or rival.cases is None
    scales = (1, 1) if same else (1000 / (winner.cases or 1), 1000 / (rival.cases or 1))
    changes = []
    for position, mine, theirs in zip(costs.positions(), winner.cells, rival.cells, strict=True):
        if mine.count is None or theirs.count is None or mine.cost is None or theirs.cost is None:
            continue
        count, cost = (a * scales[0] - b * scales[1] for a, b in ((mine.count, theirs.count), (mine.cost, theirs.cost)))
        if cost:
            changes.append((float(cost), float(count), _cell_words(costs, sides, position)))
    shown = sorted(sorted(changes, key=lambda change: -abs(change[0]))[:_MOST_CELLS])
    parts = [
        (f"{figure(abs(count))} {'more' if count > 0 else 'fewer'} {words}" if count else f"as many {words}")
        + f" ({'costing' if cost > 0 else 'saving'} {amount(abs(cost))})"
        for cost, count, words in shown
    ]
    if fixed := float(winner.fixed_cost - rival.fixed_cost):
        parts.append(f"a fixed cost that is {amount(abs(fixed))} {'higher' if fixed > 0 else 'lower'}")
    if not parts:
        return []
    scale = " on these cases" if same else ", per 1,000 cases"
    rest = ", among other differences" if len(changes) > len(shown) else ""
    return [f"Against {rival.name}{scale}, {winner.name} has {series(parts)}{rest}."]


def _cell_words(costs: CostTable, sides: Sides | None, position: tuple[int, int]) -> str:
    """Return the words for the cases in an (action, outcome) cell, such as "false positives"."""
    if sides and costs.shorthand:
        names = {"tp": "true positives", "fp": "false positives", "fn": "false negatives", "tn": "true negatives"}
        return names[costs.cell_name(*position)]
    return f'"{costs.actions[position[0]]}" decisions on "{costs.outcomes[position[1]]}" cases'
