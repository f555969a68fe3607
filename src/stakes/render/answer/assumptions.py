"""The costs in a sentence, for a page that is sent to someone who did not type them."""

from stakes.core.numbers import figure
from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.words import Words

_MOST_CHARACTERS = 320


def assumed_costs(findings: Findings) -> str | None:
    if findings.described is None:
        return None
    words, costs = Words(findings), findings.costs
    clauses = []
    for action, row in zip(costs.actions, costs.cells, strict=True):
        texts = (" + ".join(part.text for part in cell) for cell in row)
        priced = [
            f"{text} on {words.cases_of(y)}" for y, text in zip(costs.outcomes, texts, strict=True) if text != "0"
        ]
        clauses += [f'"{action}" {words.voice.either("costs", "earns")} {series(priced)}'] if priced else []
    subject = f"{words.voice.noun.capitalize()}s assumed" + (f", in {costs.unit}" if costs.unit else "")
    sentence = f"{subject}: {'; '.join(clauses)}."
    named = {f"{name} ({x.label})" if x.label else name: x.value for name, x in costs.parameters.items()}
    if values := [f"{name} is {figure(value, 12)}" for name, value in named.items()]:
        sentence += f" Here {series(values)}."
    return sentence if len(sentence) <= _MOST_CHARACTERS else f"{subject}: see the evidence."
