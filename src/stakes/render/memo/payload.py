"""This module gives the page's what-if script its data as JSON: formulas and sums, and never rows of the input."""

import json
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from stakes.core import limits
from stakes.core.expression import Expression, Name
from stakes.core.numbers import Number, plain
from stakes.core.results import Findings, ModelResult, PolicyResult
from stakes.core.results.policies import Charge
from stakes.io.reading import notation
from stakes.render.answer.standing import (
    is_passed_over,
    models_by_cost,
    ranking_label,
    role,
    saw_same_cases,
    why_cannot_win,
    why_stop_cannot_win,
    winner_label,
)
from stakes.render.layout.terminal import printable
from stakes.render.memo.repricing import Input, Repricing, tidied
from stakes.render.sections.policies import ranked
from stakes.render.wording.scale import Scale, scale_of

_MOST_BYTES = 1_000_000
# The slider keeps every stop, or every second, and so on. Each is tried in turn until the JSON is small enough.
_STRIDES = (1, 2, 4, 8, 16, 32, 1_000)
_SAME_CURRENCY = ({"USD", "US$", "$"}, {"EUR", "€"}, {"GBP", "£"}, {"JPY", "¥"}, {"INR", "₹"})
# A stop's total and a policy's come from different passes, which add their floats in different orders.
_SAME_TOTAL = 1e-9

# By action, outcome and cost term. The first term's sum is the count of cases.
Sums = Sequence[Sequence[Sequence[float | None]]]


def payload(findings: Findings, repricing: Repricing) -> str | None:
    """Return the JSON from which the HTML memo's script prices the policies again as the reader edits the costs.

    It holds formulas and sums, never rows. The slider's thresholds are thinned out until it fits in a megabyte, and it
    is None if it still does not.
    """
    costs, policies = findings.costs, ranked(findings)
    models = [model for model in models_by_cost(findings) if model.curve]
    names, places = [model.name for model in models], [policy.name for policy in policies]
    document = {
        "profit": costs.profit,
        "unit": printable(costs.unit or ""),
        "actions": list(map(printable, costs.actions)),
        "outcomes": list(map(printable, costs.outcomes)),
        "scale": _scale(scale_of(findings)),
        "rankingLabel": ranking_label(findings),
        "basis": findings.basis,
        "winnerLabel": winner_label(findings),
        "reference": places.index(findings.reference) if findings.reference and saw_same_cases(findings) else None,
        "recommended": None if findings.recommended is None else places.index(findings.recommended),
        "described": None if findings.described is None else places.index(findings.described),
        "inputs": list(map(_input, repricing.inputs)),
        "notation": number_notation(costs.unit),
        "retunable": any(policy.model and policy.rule != "given" for policy in policies),
        "prices": [[x.action * len(costs.outcomes) + x.outcome, x.term, _formula(x.formula)] for x in repricing.prices],
        "policies": [
            {
                "name": printable(policy.name),
                "model": names.index(policy.model) if policy.model in names else None,
                "baseline": policy.is_baseline,
                "rule": policy.description and printable(policy.description),
                "onStop": any(_is_a_stop(findings, policy, model) for model in models if model.name == policy.model),
                "threshold": None if policy.threshold is None else plain(policy.threshold),
                "refitted": findings.basis == "cross-validated" and policy.tuning is not None,
                "barred": why_cannot_win(findings, policy),
                "hindsight": policy.is_hindsight,
                "passedOver": is_passed_over(policy),
                "role": role(findings, policy),
                "cases": _exact(policy.cases),
                "fixed": repricing.fixed_input(policy),
                "charges": _charges(policy.charges, repricing),
                "sums": _sums(findings.sums[policy.name]),
            }
            for policy in policies
        ],
    }
    for stride in _STRIDES:
        curves = [_curve(findings, model, repricing, stride) for model in models]
        text = json.dumps({**document, "models": curves}, separators=(",", ":"), allow_nan=False)
        # "<" is escaped, so that no label can close the script element that holds this.
        if len(text := text.replace("<", "\\u003c")) <= _MOST_BYTES:
            return text
    return None


def _exact(number: Number | None) -> str | None:
    """Return a number as text that the script can read without loss, such as "2/3". None stays None."""
    return None if number is None else str(number) if isinstance(number, Fraction) else plain(number)


def _charges(charges: Sequence[Charge], repricing: Repricing) -> list[list[Any]]:
    """Return each charge for the page's script, as its name, its quantity and the formula of its unit price."""
    listed = []
    for each in charges:
        size, price = (
            (each.cost, Fraction(1)) if each.score is None else (each.cases, repricing.score_prices[each.score])
        )
        listed.append(
            [printable(each.name), _exact(tidied(size) if isinstance(size, float) else size), _formula(price)]
        )
    return listed


def _scale(scale: Scale) -> dict[str, Any]:
    """Return the basis on which money is stated, such as per day, as a dictionary for the page's script."""
    return {
        "words": scale.words,
        "cases": _exact(scale.cases),
        "isProjected": scale.is_projected,
        "negligible": plain(scale.negligible),
    }


def _input(entry: Input) -> dict[str, Any]:
    """Return a cost that the reader can edit as a dictionary for the page's script: its name, value, and any ranges.

    Empty keys are left out, as there can be thousands of inputs.
    """
    optional = {
        "holds": entry.holds and list(map(_exact, entry.holds)),
        "range": entry.stated_range and list(map(_exact, entry.stated_range)),
        "multiplier": entry.kind == "multiplier",
    }
    return {
        "name": printable(entry.name),
        "value": _exact(entry.value),
        **{key: value for key, value in optional.items() if value},
    }


def number_notation(unit: str | None, proofs: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Return the regular expressions and settings with which the page's script parses typed numbers, as a file's are
    parsed.

    Without a `unit`, any currency sign is allowed. `proofs` maps each decimal mark known to be in use to words for
    where it was seen, and defaults to the point of the page's own figures.
    """
    signs = next((sorted(same) for same in _SAME_CURRENCY if unit in same), [unit]) if unit else None
    return {
        "number": notation.NUMBER,
        "digits": notation.DIGITS,
        "exponent": notation.EXPONENT,
        "negative": notation.NEGATIVE,
        "currency": notation.CURRENCY,
        "signs": signs,
        "proofs": {".": "the figures on this page"} if proofs is None else proofs,
        "largest": plain(limits.MAGNITUDE),
    }


def _is_a_stop(findings: Findings, policy: PolicyResult, model: ModelResult) -> bool:
    """Return whether the policy is one of the thresholds on the model's slider, with the same threshold and total cost.

    Under cross-validation, the rule that was fitted to all the cases is the one compared.
    """
    final = policy.tuning if findings.basis == "cross-validated" and policy.tuning else policy
    if final.total_cost is None or (policy.threshold is None and len(policy.bands) != 1):
        return False
    threshold = None if policy.threshold is None else float(policy.threshold)
    totals = (stop.total_cost for stop in model.curve if stop.threshold == threshold)
    return any(math.isclose(total, final.total_cost, rel_tol=_SAME_TOTAL) for total in totals)


def _formula(tree: Expression) -> Any:
    """Return a cost formula's tree in JSON form.

    A constant becomes a string, an editable input its integer index, and a call the list [function, *operands].
    """
    if isinstance(tree, Fraction):
        return str(tree)
    return int(tree.text) if isinstance(tree, Name) else [tree.function, *map(_formula, tree.operands)]


def _compact(value: float | None) -> float | None:
    """Return a whole float as an integer, which is shorter in JSON, and any other value as it is."""
    return int(value) if value is not None and value.is_integer() else value


def _sums(sums: Sums) -> list[Any]:
    """Flatten `sums`, indexed by action, outcome and cost term, to a list with an entry for each (action, outcome).

    An entry is [count of cases, sums of the other terms, such as amount], or just the count if those sums are zero.
    """
    return [list(map(_compact, cell)) if any(cell[1:]) else _compact(cell[0]) for row in sums for cell in row]


def _curve(findings: Findings, model: ModelResult, repricing: Repricing, stride: int) -> dict[str, Any]:
    """Return the data of a model's threshold slider for the page's script, with the counts and sums at each threshold.

    It keeps every `stride`-th threshold of the cost curve, those that the policies use, and that of flagging nobody.
    """
    own = {float(x.threshold) for x in findings.policies if x.model == model.name and x.threshold is not None}
    stops = [stop for i, stop in enumerate(model.curve) if i % stride == 0 or stop.threshold in {*own, None}]
    limited = {use.action for policy in findings.policies for use in policy.capacity}
    return {
        "name": printable(model.name),
        "limited": model.cutoffs_obey_capacity and not limited.isdisjoint(model.cutoff_actions),
        "actions": list(map(printable, model.cutoff_actions)),
        "sign": "<=" if model.lower_is_positive else ">=",
        "stops": [
            {
                "threshold": None if stop.threshold is None else plain(stop.threshold),
                "charges": _charges(stop.charges, repricing),
                "barred": why_stop_cannot_win(model, stop),
                "sums": _sums([[list(map(tidied, cell)) for cell in row] for row in stop.sums]),
            }
            for stop in stops
        ],
    }
