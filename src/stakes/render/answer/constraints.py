"""This module words the answer's line on each constraint: its use, slack, chance of holding, price and cost."""

from collections.abc import Iterator

from stakes.core.constraints import Limit
from stakes.core.numbers import Number, denoised, figure, percent, percent_beside
from stakes.core.results import CapacityUse, ConstraintResult, Floors
from stakes.core.words import counted, series
from stakes.render.answer.bands import SELDOM
from stakes.render.answer.words import Words, count, share
from stakes.render.sections.capacity_worth import CapacityWorth, batch_words

# Below this chance of meeting a target, the answer suggests --assure. A rule that sits right on its target meets it
# about half the time.
_LOW_CHANCE = 0.4
_RELATIVE_TOLERANCE = 1e-6
_NOTICEABLE_RATE_GAP = 0.02


def constraint_lines(words: Words) -> list[tuple[str, str]]:
    """Return the answer's (label, text) line for each constraint: its use or rate against the bound, its chance of
    holding, and what it costs.

    The last target's line ends with remarks on all the targets together.
    """
    results, lines = words.findings.constraints, []
    for position, result in enumerate(results):
        if isinstance(limit := result.constraint, Limit):
            sentences = [_use_of_limit(words, result, limit, position), _chance_of_holding(words, result)]
            sentences += [_price_and_cost(words, result), _more_room(words, result)]
        else:
            sentences = [
                _rate_reached(words, result),
                _chance_of_holding(words, result),
                _price_and_cost(words, result),
            ]
            sentences += _of_all_targets(words) if result is results[-1] else []
        lines.append((result.constraint.wording.label, ". ".join(filter(None, sentences))))
    return lines


def fill_template(words: Words, template: str, result: ConstraintResult, **figures: str) -> str:
    """Return a constraint's wording `template`, filled in with the user's action and outcome, and with `figures`."""
    cases = "all cases, seen or not," if words.findings.unobserved else "the cases"
    names = {"action": result.constraint.subject, "positive": words.outcome or "positive", "positives": words.positives}
    return template.format(**names, cases=cases, **figures)


def _against_bound(result: ConstraintResult, bound: str, spare: str | None) -> str:
    """Return words that follow a constraint's use, such as "against the 20 allowed, with 3 to spare" or, if it is
    broken, "above the 20 allowed".

    `spare` is the slack as text, or None if it is too small to show.
    """
    is_upper_bound = result.constraint.is_upper_bound
    wanted = f"the {bound} {'allowed' if is_upper_bound else 'required'}"
    if not result.kept:
        return f"{'above' if is_upper_bound else 'below'} {wanted}"
    return f"against {wanted}" if result.slack is None else f"against {wanted}, with {spare or 'none'} to spare"


def _points(slack: Number | None) -> str | None:
    """Return the slack of a rate in percentage points, such as "1.5 points", or None if it rounds to zero."""
    points = round(100 * float(slack or 0), 1)
    return counted(points, "point") if points else None


def _rate_reached(words: Words, result: ConstraintResult) -> str:
    """Return the rate that the policy reaches for a target, and how that compares with the bound, in words."""
    wording, rate = result.constraint.wording, percent(result.used)
    if result.used is not None and not result.kept:
        rate = percent_beside(result.used, result.bound)
    has = fill_template(words, wording.of_nobody if result.used is None else wording.reached, result, rate=rate)
    if words.findings.unobserved and any(usage.outcome is not None for usage in result.constraint.usage):
        has += " (of those with outcomes)"
    bound = f"{figure(result.bound * 100, 6)}%"
    text = f"{has}, {_against_bound(result, bound, _points(result.slack))}"
    return text if result.constraint.subject else f"{text} ({result.name})"


def _use_of_limit(words: Words, result: ConstraintResult, limit: Limit, position: int) -> str:
    """Return how much of a capacity or budget the chosen policy uses, such as "review 17 cases a day on average,
    against the 20 allowed".

    `position` is the limit's index in that policy's `capacity`.
    """
    use, slack = words.chosen.capacity[position], float(result.slack or 0)
    used = float(denoised(float(result.used or 0)))
    if limit.is_share:
        taken, spare = words.verb(limit.subject, f"{percent(used)} of the cases"), _points(slack)
    elif limit.is_money:
        left = _slack_beside_printed_use(used, slack, figure(used, 3))
        taken, spare = f"spend {figure(used, 3)}", figure(left, 3) if left >= float(limit.bound) / 1000 else None
    else:
        cases, shown = "case" if round(used, 1) == 1 else "cases", figure(round(used, 1), 3)
        if not result.kept and used > limit.bound and shown == figure(limit.bound, 3):
            shown = f"just over {shown}"
        taken = words.verb(limit.subject, f"{shown} {cases}")
        left = round(_slack_beside_printed_use(used, slack, figure(round(used, 1), 3)), 1)
        spare = count(left) if left else None
    batch = "" if limit.is_share and not use.per else batch_words(words.findings, use)
    average = "on average" if use.groups > 1 and (spare or not result.in_batch or not result.kept) else ""
    taken = " ".join(filter(None, [taken, batch, average]))
    if result.in_batch and result.chance == 1 and limit.bound:
        return f"{taken}, and never over the {limit} allowed{_to_spare(words, use, spare)}"
    if limit.price_cap is not None and not result.kept:
        return f"{taken}, and overtime starts past {limit}"
    return f"{taken}, {_against_bound(result, str(limit), spare)}"


def _to_spare(words: Words, use: CapacityUse, spare: str | None) -> str:
    """Return a clause such as ", with 3 to spare" for a limit's unused room `spare`, or "" if there is none.

    If 5% or more of the batches are full all the same, it adds words such as "though full on 30% of days".
    """
    if not spare:
        return ""
    if use.groups == 1 or (part := use.full_groups / use.groups) < SELDOM:
        return f", with {spare} to spare"
    # A budget is full once the next case does not fit, which may leave a little.
    full = "always full" if part == 1 else f"full {_on_share_of_batches(words, part)}"
    return f", with {spare} to spare, though {full}"


def _on_share_of_batches(words: Words, part: float) -> str:
    """Return how often something happens, such as "on 30% of days". `part` is the share of the batches."""
    period = words.findings.period
    if period is None:
        return f"in {share(part)} of batches"
    return f"on {share(part)} of days" if period.unit == "day" else f"in {share(part)} of {period.unit}s"


def _slack_beside_printed_use(used: float, slack: float, printed: str) -> float:
    """Return a limit's unused room, adjusted for rounding so that the printed figures add up to the limit.

    The limit is `used` + `slack`, and `printed` is `used` as rounded text.
    """
    return used + slack - float(printed.replace(",", ""))


def _as_chance(chance: float) -> str:
    """Return a probability as a whole percentage, or as "over 99%" or "under 1%"."""
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _chance_of_holding(words: Words, result: ConstraintResult) -> str | None:
    """Return a sentence on how likely a constraint is to hold in the long run or, for a limit on each batch, how often
    it is exceeded.

    It is None for such a limit that is never exceeded or has one batch, and for a target that is not enforced, or that
    is kept because no case gets its action.
    """
    floors = words.findings.floors
    if result.in_batch:
        if result.chance == 1 or words.chosen.capacity[0].groups <= 1:
            return None
        when = _on_share_of_batches(words, 1 - result.chance)
        return f"It is exceeded {when}" if result.constraint.price_cap is None else f"Overtime is paid {when}"
    if isinstance(result.constraint, Limit):
        return _chance_sentence(words, result, "keeping to it on average in the long run")
    if floors is None or not floors.enforced or (result.kept and result.used is None):
        return None
    if len(floors.targets) > 1:
        return _chance_sentence(words, result, "meeting it")
    text = _chance_sentence(words, result, "meeting it on new cases in the long run")
    return text + _low_chance_remark(floors) if words.chosen.eligible else text


def _chance_sentence(words: Words, result: ConstraintResult, event: str) -> str:
    """Return a sentence on the chance of `event`, such as "meeting it", for a constraint.

    If the rule missed the constraint on these cases, it also says why the rule still stands.
    """
    chance = f"chance of {event} is {_as_chance(result.chance)}"
    is_excused = not result.kept and words.chosen.eligible
    final, used = result.used_by_final_rule, result.used
    is_apart = False
    if final is not None and used is not None:
        # Beside a thin margin, even a small gap changes the chance a good deal.
        margin = max(abs(float(used - result.bound)), _NOTICEABLE_RATE_GAP / 10)
        is_apart = abs(float(final - used)) >= min(_NOTICEABLE_RATE_GAP, margin)
    if words.chosen.basis == "cross-validated" and words.chosen.tuning and (is_excused or is_apart):
        # The rate is that of the folds' rules, and the chance is that of the final one, so the two can seem at odds.
        trials = "That is for trial rules, each set on part of the cases."
        if final is None:
            return f"{trials} For the final rule, set on all, the {chance}"
        return f"{trials} The final rule, set on all, has {percent_beside(final, result.bound)}, and its {chance}"
    if not is_excused:
        return f"The {chance}"
    return f"The gap is too small to rule this choice out, but the {chance}"


def _low_chance_remark(floors: Floors) -> str:
    """Return a clause to follow the stated chance of meeting the targets if that is low, and otherwise "".

    Without --assure, it suggests that option below 40%. With it, it says that the chance is short of what was asked,
    and how many cases would be needed if that is known.
    """
    chance = floors.chance or 0
    if floors.assure is None:
        return "; --assure leaves a margin" if chance < _LOW_CHANCE else ""
    if chance >= floors.assure:
        return ""
    text = f", short of the {share(floors.assure)} asked for"
    if floors.cases_needed:
        text += f". To leave that margin, the rule would have to be set on about {figure(floors.cases_needed)} cases"
    return text


def _price_and_cost(words: Words, result: ConstraintResult) -> str | None:
    """Return sentences on a constraint's shadow price, and on what dropping the constraint would save.

    If it does not bind, they say that it costs nothing.
    """
    if result.binds is False:
        return "It changes no decision, and costs nothing"
    wording, sentences = result.constraint.wording, []
    if price := float(result.price or 0):
        parts = {"price": 1, "price_times_bound": float(result.bound), "rest_of_price": 1 - float(result.bound)}
        prices = {name: _price(words, price * part, is_mean=result.in_batch) for name, part in parts.items()}
        sentences.append(f"This {wording.noun} treats {fill_template(words, wording.price, result, **prices)}")
    # A team's cost is its pay, which the "Staff" line gives.
    # With only one kind of error to count, a lone constraint is all that keeps the rule from one action for all.
    is_all_there_is = words.findings.costs.has_one_cost and len(words.findings.constraints) == 1
    if result.cost is not None and result.kind != "team" and not is_all_there_is:
        cost = words.scale.of(result.cost, words.chosen)
        gain = f"{words.voice.save} a further {words.roughly(cost)}" if cost > 0 else "not have helped"
        dropping = "With the same model, dropping" if _baseline_saves_more(words, cost) else "Dropping"
        label = wording.label.lower()
        is_priced = bool(sentences) and result.price is not None and cost <= 0
        # A price says that the constraint changes decisions, so a reader expects it to cost something.
        lucky = f"Even so, dropping the {label} did not help here"
        sentences.append(lucky if is_priced else f"{dropping} the {label} would {gain}")
    return ". ".join(sentences)


def _baseline_saves_more(words: Words, cost: Number) -> bool:
    """Return whether the reference policy is a baseline that breaks a constraint, and beats the chosen model's rule by
    more than `cost`.

    `cost` is what that rule would save if the constraint were dropped.
    """
    reference = words.reference
    if reference is None or not reference.is_baseline or reference.eligible or not words.chosen.model:
        return False
    return words.scale.lead(reference, words.chosen) > max(cost, 0) * (1 + _RELATIVE_TOLERANCE)


def _price(words: Words, price: float, *, is_mean: bool) -> str:
    """Return a constraint's shadow price as text with its unit.

    With `is_mean` it is an average over batches, and is rounded to two digits, such as "about 40 EUR".
    """
    size = f"about {figure(float(f'{price:.2g}'), 2)}" if is_mean else figure(price, 3)
    return words.voice.with_unit(size)


def _of_all_targets(words: Words) -> Iterator[str]:
    """Yield a sentence on the chance of meeting all the targets together, if there are several.

    Another says so if the rule that was tuned for them goes by the score alone, and ignores the columns that the costs
    use.
    """
    findings, floors, how = words.findings, words.findings.floors, words.findings.instructions
    if floors and floors.chance is not None and len(floors.targets) > 1:
        which = "both" if len(floors.targets) == 2 else "all"
        chance = _as_chance(floors.chance) + _low_chance_remark(floors)
        yield f"The chance of meeting {which} on new cases in the long run is {chance}"
    if words.chosen.rule == "constrained" and findings.costs.columns and how and not how.amounts:
        yield f"The rule goes by the score alone, without {series(findings.costs.columns, 'or')}"


def _more_room(words: Words, result: ConstraintResult) -> str | None:
    """Return a sentence on what the next larger capacity or budget would save, such as "Room for 25 a day would save a
    further 40 EUR a day".

    It is None if the limit is never full, or no larger one was costed for the chosen rule.
    """
    findings, worth = words.findings, CapacityWorth.of(words.findings)
    if worth is None or findings.staffing or findings.realtime or worth.stated.policy != words.chosen.name:
        return None
    row = None if findings.floors and not worth.stated.is_tuned_again else worth.next_round
    if row is None or row.capacity < worth.stated.capacity or not worth.use.full_groups:
        return None
    gain, how = worth.stated.total_cost - row.total_cost, findings.instructions
    if result.cost is not None:
        # For a rule that weighs costs, a wider limit can only beat having no limit at all by luck.
        is_luck = how is not None and how.weighs_costs and gain > max(result.cost, 0) * (1 + _RELATIVE_TOLERANCE)
        if is_luck or max(gain, result.cost) <= 0:  # The line has already said that no limit would not have helped.
            return None
    room = f"A budget of {worth.size(row)}" if worth.use.spend else f"Room for {worth.size(row)}"
    if worth.use.overtime_cases:
        room += " without overtime"
    if worth.saving(row) <= 0:
        return f"{room} would not have helped"
    money = words.roughly(worth.saving(row))
    if worth.use.spend:
        return f"{room} would {words.voice.save} a further {money}"
    return f"{room} would {words.voice.save} a further {money}, before paying for it"
