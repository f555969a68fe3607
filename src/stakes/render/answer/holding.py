"""This module words the answer's "Holds" lines: how far the costs can move before another choice is better."""

from stakes.core.numbers import Number, figure, rounded_inward
from stakes.core.results import TOLERATED_REGRET, Influence, Leeway
from stakes.core.words import series
from stakes.render.answer.promise import is_outdone
from stakes.render.answer.words import Words
from stakes.render.wording.naming import cost_name

_MOST_COSTS, _MOST_WITHOUT_LIMIT = 3, 2


def holds_lines(words: Words) -> list[str]:
    """Return the answer's "Holds" lines, which say how far each cost can move before another policy is better.

    There are none if the user chose another rule, if the limits leave no choice, or if the choice is a saved rule that
    should not simply be kept.
    """
    leeways, noun = words.findings.leeway, words.voice.noun
    if not leeways or words.overruled or words.has_no_choice or is_outdone(words):
        return []
    if len(leeways) == 1 and _has_no_known_limit(leeways[0]) and words.findings.costs.has_one_cost:
        return []
    if all(leeway.low is not None and leeway.low == leeway.high for leeway in leeways):
        if not any(leeway.below or leeway.above for leeway in leeways):
            return [f"no range can be given: setting the rule again, at about the same {noun}s, gave a better one"]
        return [f"only at the {noun}s as stated: any change can tip it"]
    lines, reference = _range_lines(words), words.reference
    if reference and not reference.eligible and words.scale.lead(words.chosen, reference) > 0:
        # A reference that breaks a constraint can never win, so the ranges say nothing about the saving against it.
        lines.append(
            f"(the choice holds that far, but its {words.voice.saving} against {words.called(reference)} may not)"
        )
    return lines


def pin_down_line(words: Words) -> str | None:
    """Return the line on which estimate is most worth pinning down, and how much is at stake.

    What is at stake is the most that the rule can lose to a better one, as that estimate alone moves over its range.
    It is None if the rule holds throughout each range, which the lines before it then say.
    """
    findings, robustness = words.findings, words.findings.robustness
    if robustness is None or not holds_lines(words):
        return None
    tipping = {x.parameter for x in findings.leeway if x.below or x.above or x.retune_below or x.retune_above}
    if not (matter := [each for each in robustness.influence if each.parameter in tipping and each.worst_regret]):
        return None
    first, *others = matter

    def stake(influence: Influence) -> Number:
        """Return an estimate's worst regret on the answer's scale."""
        return words.scale.of_ranking(influence.worst_regret, words.chosen)

    def name(influence: Influence) -> str:
        """Return what the line calls an estimate."""
        return cost_name(findings.costs, influence.parameter, findings.positive)

    line = f"{name(first)}. Knowing it could {words.voice.save} up to a further {words.scaled(stake(first))}"
    return f"{line}. Next is {name(others[0])}, with up to {words.scaled(stake(others[0]))}" if others else line


def _range_lines(words: Words) -> list[str]:
    """Return a line for each of up to three costs, with the range of that cost in which the recommendation holds.

    A last line may say what happens if several move at once, or that each range assumes the other costs as stated.
    """
    leeways, noun = words.findings.leeway, words.voice.noun
    limited = (_while_line(words, leeway) for leeway in leeways if not _has_no_known_limit(leeway))
    lines = list(filter(None, limited))[:_MOST_COSTS]
    lines = lines or [_even_if_line(words, each) for each in leeways if _has_no_known_limit(each)][:_MOST_WITHOUT_LIMIT]
    if not lines:
        return [f"whatever any one {noun} is"]
    if together := _joint_change_line(words):
        return [*lines, together]
    return [*lines, f"(each with the other {noun}s as stated)"] if len(lines) > 1 else lines


def _has_no_known_limit(leeway: Leeway) -> bool:
    """Return whether the range in which a cost can move ends only where the search stopped, with no better policy found
    beyond it.
    """
    is_bettered = leeway.below or leeway.above or leeway.retune_below or leeway.retune_above
    return not is_bettered and (leeway.low is not None or leeway.high is not None)


def _ends(words: Words, leeway: Leeway) -> tuple[str | None, str | None]:
    """Return as text the (low, high) ends of the range in which a cost can move without changing the recommendation.

    Each is rounded inward, so that the choice holds at what is printed. A missing end is taken from the user's stated
    range, or else is None.
    """
    stated = words.findings.costs.parameters.get(leeway.parameter)
    low = stated.low if stated and leeway.low is None else leeway.low
    high = stated.high if stated and leeway.high is None else leeway.high

    def text(end: Number | None) -> str | None:
        """Return one end of a cost's range as text, rounded toward the stated value, or None for None.

        An end that is a multiplier of the cost is written as a percentage.
        """
        if end is None:
            return None
        return f"{rounded_inward(100 * end, 100)}%" if leeway.multiplier else rounded_inward(end, leeway.value)

    return text(low), text(high)


def _subject(words: Words, leeway: Leeway) -> str:
    """Return the cost as the subject of a line, such as "the cost of a miss, now 120,"."""
    name = cost_name(words.findings.costs, leeway.parameter, words.findings.positive)
    return name if leeway.multiplier else f"{name}, now {figure(leeway.value, 12)},"


def _change_verbs(leeway: Leeway) -> tuple[str, str]:
    """Return the verbs for a cost going down and up.

    A multiplier "shrinks" and "grows", since a larger multiple of a negative figure is a lower one.
    """
    return ("shrinks", "grows") if leeway.multiplier else ("falls", "rises")


def _while_line(words: Words, leeway: Leeway) -> str | None:
    """Return a line such as "while the cost of a miss, now 120, stays between 80 and 200", for when the recommendation
    holds.

    It names any policy that is better beyond an end. It is None if neither end is known.
    """
    low, high = _ends(words, leeway)
    if low is None and high is None:
        return None
    # If nothing did better beyond an end, that end only shows how far the search went, so the range is open there.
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


def _even_if_line(words: Words, leeway: Leeway) -> str:
    """Return a line saying that the recommendation holds "even if the cost falls to ... or rises to ...", for a cost
    that never changed it.
    """
    low, high = _ends(words, leeway)
    as_stated = "100%" if leeway.multiplier else rounded_inward(leeway.value, leeway.value)
    ends = zip(_change_verbs(leeway), (low, high), strict=True)
    moves = " or ".join(f"{way} to {end}" for way, end in ends if end and end != as_stated)
    if not moves:
        return f"while {_subject(words, leeway)} stays as it is"
    return f"even if {_subject(words, leeway)} {moves}" + (" of what was stated" if leeway.multiplier else "")


def _joint_change_line(words: Words) -> str | None:
    """Return a line such as "but with A at 5 and B at 90, a new rule would save a further 40 EUR a day", or None.

    It gives the values of the costs, within their stated ranges, at which fitting the rule again gains most. It is None
    if that gain is small or unknown.
    """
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
