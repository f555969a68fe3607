"""The costs in a sentence, for a page that is sent to someone who did not type them."""

from fractions import Fraction

from stakes.core import expression
from stakes.core.numbers import figure
from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.words import Words

_MOST_CHARACTERS = 320


def assumed_costs(findings: Findings) -> str | None:
    if findings.described is None:
        return None
    words, costs = Words(findings), findings.costs
    values = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
    clauses = []
    for position, action in enumerate(costs.actions):
        cells = (expression.substitute(costs.stated(position, y), values) for y in range(len(costs.outcomes)))
        priced = [
            f"{_spoken(cell)} on {words.cases_of(y)}"
            for y, cell in zip(costs.outcomes, cells, strict=True)
            if cell != 0
        ]
        clauses += [f'"{action}" {words.voice.either("costs", "earns")} {series(priced)}'] if priced else []
    subject = f"{words.voice.noun.capitalize()}s assumed" + (f", in {costs.unit}" if costs.unit else "")
    sentence = f"{subject}: {'; '.join(clauses)}."
    return sentence if len(sentence) <= _MOST_CHARACTERS else f"{subject}: see the evidence."


def _spoken(cell: expression.Expression) -> str:
    return figure(cell, 12) if isinstance(cell, Fraction) else expression.written(cell).replace(" * ", " times ")
