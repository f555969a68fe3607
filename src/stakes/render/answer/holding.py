"""How far the costs can move before the choice stops being right."""

from stakes.core.numbers import Number, figure, inward
from stakes.core.results import TOLERATED_REGRET, Leeway
from stakes.core.words import series
from stakes.render.answer.promise import is_outdone
from stakes.render.answer.words import Words
from stakes.render.wording.naming import cost_name

_MOST_COSTS, _MOST_WITHOUT_LIMIT = 3, 2


def holds(words: Words) -> list[str]:
    """The lines that follow "Holds". The limits are those of the recommended policy, so another has none."""
    leeways, noun = words.findings.leeway, words.voice.noun
    if not leeways or words.overruled or words.has_no_choice or is_outdone(words):
        return []
    if all(leeway.low is not None and leeway.low == leeway.high for leeway in leeways):
        if not any(leeway.below or leeway.above for leeway in leeways):
            return [f"no range can be given: even at the {noun}s as stated, a rule set afresh did better here"]
        return [f"only at the {noun}s as stated: any change can tip it"]
    lines, reference = _limits(words), words.reference
    if reference and not reference.eligible and words.scale.lead(words.chosen, reference) > 0:
        # A policy that breaks a constraint wins at no costs, so the limits say nothing of the saving against it.
        lines.append(
            f"(the choice holds that far, but its {words.voice.saving} against {words.called(reference)} may not)"
        )
    return lines


def _limits(words: Words) -> list[str]:
    leeways, noun = words.findings.leeway, words.voice.noun
    limited = (_while(words, leeway) for leeway in leeways if not _has_no_known_limit(leeway))
    lines = list(filter(None, limited))[:_MOST_COSTS]
    lines = lines or [_even_if(words, each) for each in leeways if _has_no_known_limit(each)][:_MOST_WITHOUT_LIMIT]
    if not lines:
        return [f"whatever any one {noun} is"]
    if together := _together(words):
        return [*lines, together]
    return [*lines, f"(each with the other {noun}s as stated)"] if len(lines) > 1 else lines


def _has_no_known_limit(leeway: Leeway) -> bool:
    """Nothing was seen to do better past either end, and they are not those of a stated range."""
    is_bettered = leeway.below or leeway.above or leeway.retune_below or leeway.retune_above
    return not is_bettered and (leeway.low is not None or leeway.high is not None)


def _ends(words: Words, leeway: Leeway) -> tuple[str | None, str | None]:
    """The two limits as they are printed. Each is rounded inward, so that the choice holds at what is printed."""
    stated = words.findings.costs.parameters.get(leeway.parameter)
    low = stated.low if stated and leeway.low is None else leeway.low
    high = stated.high if stated and leeway.high is None else leeway.high

    def text(end: Number | None) -> str | None:
        if end is None:
            return None
        return f"{inward(100 * end, 100)}%" if leeway.multiplier else inward(end, leeway.value)

    return text(low), text(high)


def _subject(words: Words, leeway: Leeway) -> str:
    name = cost_name(words.findings.costs, leeway.parameter, words.findings.positive)
    return name if leeway.multiplier else f"{name}, now {figure(leeway.value, 12)},"


def _ways(leeway: Leeway) -> tuple[str, str]:
    """A larger multiple of a negative figure is a lower one, so multiples are spoken of as sizes."""
    return ("shrinks", "grows") if leeway.multiplier else ("falls", "rises")


def _while(words: Words, leeway: Leeway) -> str | None:
    low, high = _ends(words, leeway)
    if low is None and high is None:
        return None
    # Where nothing was seen to do better past an end, that end is only as far as the search went.
    is_open_below = low is None or (
        leeway.low is not None and high is not None and not (leeway.below or leeway.retune_below)
    )
    is_open_above = high is None or (leeway.high is not None and not (leeway.above or leeway.retune_above))
    of_stated = " of what was stated" if leeway.multiplier else ""
    if low == high:
        reach, remarks = "as it is", []
    elif is_open_below:
        reach, remarks = f"at or below {high}{of_stated}", [f"as little as {low} is fine"] if low else []
    elif is_open_above:
        reach, remarks = f"at or above {low}{of_stated}", [f"as much as {high} is fine"] if high else []
    else:
        reach, remarks = f"between {low} and {high}{of_stated}", []
    sides = (("below", low, leeway.below), ("above", high, leeway.above))
    remarks += [f"{side} {end}, {words.called(names[0])} is better" for side, end, names in sides if names]
    return f"while {_subject(words, leeway)} stays {reach}" + (f" ({'; '.join(remarks)})" if remarks else "")


def _even_if(words: Words, leeway: Leeway) -> str:
    low, high = _ends(words, leeway)
    moves = " or ".join(f"{way} to {end}" for way, end in zip(_ways(leeway), (low, high), strict=True) if end)
    return f"even if {_subject(words, leeway)} {moves}" + (" of what was stated" if leeway.multiplier else "")


def _together(words: Words) -> str | None:
    """Each cost may have room alone that several do not have at once."""
    findings, robustness = words.findings, words.findings.robustness
    if robustness is None or not robustness.retuned:
        return None
    worst = max(robustness.retuned, key=lambda rule: rule.gain)
    if worst.gain <= TOLERATED_REGRET:
        return None
    where = series(
        f"{cost_name(findings.costs, name, findings.positive)} at {figure(value, 6)}"
        for name, value in worst.parameters.items()
    )
    gain = words.scaled(words.scale.of_ranking(worst.regret, words.chosen))
    return f"but with {where}, a new rule would {words.voice.save} a further {gain}"
