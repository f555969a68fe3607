"""When the choice stops being right."""

from stakes.core.numbers import Number, figure
from stakes.core.results import TOLERATED_REGRET, Leeway
from stakes.core.words import series
from stakes.render.answer.promise import is_outdone
from stakes.render.answer.words import Words

_MOST_COSTS = 3
_CELLS = {"fp": "a false alarm", "fn": "a miss", "tp": "a catch", "tn": "a right pass"}


def holds(words: Words) -> list[str]:
    """Lines."""
    leeways, noun = words.findings.leeway, words.voice.noun
    if not leeways or is_outdone(words):
        return []
    if all(leeway.low is not None and leeway.low == leeway.high for leeway in leeways):
        if not any(leeway.below or leeway.above for leeway in leeways):
            return [f"barely: even at the {noun}s as stated, a new rule did a little better on these cases"]
        return [f"only at the {noun}s as stated: any change can tip it"]
    by_interest = sorted(leeways, key=_is_just_as_far_as_tried)
    stretches = [text for leeway in by_interest if (text := _stretch(words, leeway))][:_MOST_COSTS]
    if not stretches:
        return [f"whatever any one {noun} is"]
    if len(leeways) == 1:
        return [f"while {stretches[0]}", *_together(words)]
    return [f"while any one {noun} moves within these limits; past them, look again:", *stretches, *_together(words)]


def _is_just_as_far_as_tried(leeway: Leeway) -> bool:
    """Nothing was seen to do better past either end, and they are not those of a stated range."""
    is_bettered = leeway.below or leeway.above or leeway.retune_below or leeway.retune_above
    return not is_bettered and (leeway.low is not None or leeway.high is not None)


def _stretch(words: Words, leeway: Leeway) -> str | None:
    stated = words.findings.costs.parameters.get(leeway.parameter)
    low = stated.low if stated and leeway.low is None else leeway.low
    high = stated.high if stated and leeway.high is None else leeway.high
    if low is None and high is None:
        return None
    if low == high:
        reach = f"exactly {_value(low)}"
    elif low is None or high is None:
        reach = f"at most {_value(high)}" if low is None else f"at least {_value(low)}"
    else:
        reach = f"{_value(low)} to {_value(high)}"
    reach += " times as much as stated" if leeway.multiplier else f" (now {_value(leeway.value)})" * (low != high)
    reach += ", as far as was tried" * _is_just_as_far_as_tried(leeway)
    sides = (("below", leeway.below), ("above", leeway.above))
    rivals = [f"{side}, {words.called(names[0])} wins" for side, names in sides if names]
    return "; ".join([f"{_subject(words, leeway.parameter)} {reach}", *rivals])


def _value(value: Number | None) -> str:
    return figure(value, 6 if value is not None and float(value) == round(float(value), 4) else 3)


def _subject(words: Words, name: str) -> str:
    costs = words.findings.costs
    if name not in costs.parameters or costs.shorthand:
        for action, outcome in costs.positions():
            if costs.cell_name(action, outcome) == name:
                cell = f'"{costs.actions[action]}" on {words.cases_of(costs.outcomes[outcome])}'
                return f"{_CELLS[name] if costs.shorthand else cell} {words.voice.either('costs', 'earns')}"
    return f"{name} is"


def _together(words: Words) -> list[str]:
    """Each may have room that several do not have at once."""
    robustness = words.findings.robustness
    if robustness is None or not robustness.retuned:
        return []
    worst = max(robustness.retuned, key=lambda rule: rule.gain)
    if worst.gain <= TOLERATED_REGRET:
        return []
    where = series(f"{name} {_value(value)}" for name, value in worst.parameters.items())
    gain = words.scaled(worst.regret * words.scale.stretch(words.chosen))
    return [f"at {where}, a new rule would {words.voice.save} a further {gain}"]
