"""A line for each constraint: its use, its slack, the chance that it holds, its price and what it costs."""

from collections.abc import Iterator

from stakes.core.constraints import Limit
from stakes.core.numbers import Number, denoised, figure, percent, percent_beside
from stakes.core.results import CapacityUse, ConstraintResult, Floors
from stakes.core.words import series
from stakes.render.answer.bands import SELDOM
from stakes.render.answer.words import Words, count, share
from stakes.render.sections.capacity_worth import CapacityWorth, batch_words

# A rule that sits right on its target holds about half the time.
_UNLIKELY = 0.4
_ROUNDING = 1e-6
_NOTICEABLE = 0.02  # a gap between two rates
_LABELS = {"floor": "Minimum", "target": "Target"}


def constraint_lines(words: Words) -> list[tuple[str, str]]:
    """Each with its label. What is said of the targets together ends the last of them."""
    results, lines = words.findings.constraints, []
    for position, result in enumerate(results):
        if isinstance(limit := result.constraint, Limit):
            sentences = [_use_of_limit(words, result, limit, position), _chance(words, result)]
            sentences += [_worth(words, result), _more_room(words, result)]
        else:
            sentences = [_rate(words, result), _chance(words, result), _worth(words, result)]
            sentences += _of_all_targets(words) if result is results[-1] else []
        lines.append((_LABELS.get(result.constraint.wording.noun, "Limit"), ". ".join(filter(None, sentences))))
    return lines


def filled(words: Words, template: str, result: ConstraintResult, **figures: str) -> str:
    """One of a constraint's templates, in the user's own words."""
    cases = "all cases, seen or not," if words.findings.unobserved else "the cases"
    names = {"action": result.constraint.subject, "positive": words.outcome or "positive", "positives": words.positives}
    return template.format(**names, cases=cases, **figures)


def _standing(result: ConstraintResult, bound: str, spare: str | None) -> str:
    """What follows the use. `spare` is None if the slack is too small to show."""
    is_most = result.constraint.is_most
    wanted = f"the {bound} {'allowed' if is_most else 'required'}"
    if not result.kept:
        return f"{'above' if is_most else 'below'} {wanted}"
    return f"against {wanted}" if result.slack is None else f"against {wanted}, with {spare or 'none'} to spare"


def _points(slack: Number | None) -> str | None:
    points = figure(round(100 * float(slack or 0), 1))
    return None if points == "0" else f"{points} point" if points == "1" else f"{points} points"


def _rate(words: Words, result: ConstraintResult) -> str:
    wording, rate = result.constraint.wording, percent(result.used)
    if result.used is not None and not result.kept:
        rate = percent_beside(result.used, result.bound)
    has = filled(words, wording.of_nobody if result.used is None else wording.reached, result, rate=rate)
    if words.findings.unobserved and any(usage.outcome is not None for usage in result.constraint.usage):
        has += " (of those with outcomes)"
    bound = f"{figure(result.bound * 100, 6)}%"
    text = f"{has}, {_standing(result, bound, _points(result.slack))}"
    return text if result.constraint.subject else f"{text} ({result.name})"


def _use_of_limit(words: Words, result: ConstraintResult, limit: Limit, position: int) -> str:
    use, slack = words.chosen.capacity[position], float(result.slack or 0)
    used = float(denoised(float(result.used or 0)))
    if limit.is_share:
        taken, spare = words.verb(limit.subject, f"{percent(used)} of the cases"), _points(slack)
    elif limit.is_money:
        left = _left(used, slack, figure(used, 3))
        taken, spare = f"spend {figure(used, 3)}", figure(left, 3) if left >= float(limit.bound) / 1000 else None
    else:
        cases = "case" if round(used, 1) == 1 else "cases"
        taken = words.verb(limit.subject, f"{figure(round(used, 1), 3)} {cases}")
        left = round(_left(used, slack, figure(round(used, 1), 3)), 1)
        spare = count(left) if left else None
    batch = "" if limit.is_share and not use.per else batch_words(words.findings, use)
    average = "on average" if use.groups > 1 and (spare or not result.in_batch or not result.kept) else ""
    taken = " ".join(filter(None, [taken, batch, average]))
    if result.in_batch and result.chance == 1 and limit.bound:
        return f"{taken}, and never over the {limit} allowed{_to_spare(words, use, spare)}"
    if limit.price_cap is not None and not result.kept:
        return f"{taken}, and overtime starts past {limit}"
    return f"{taken}, {_standing(result, str(limit), spare)}"


def _to_spare(words: Words, use: CapacityUse, spare: str | None) -> str:
    """An average slack alone would hide the batches that are full."""
    if not spare:
        return ""
    if use.groups == 1 or (part := use.full_groups / use.groups) < SELDOM:
        return f", with {spare} to spare"
    # A budget is full once the next case does not fit, which may leave a little.
    full = "always full" if part == 1 else f"full {_on_share_of_batches(words, part)}"
    return f", with {spare} to spare, though {full}"


def _on_share_of_batches(words: Words, part: float) -> str:
    batches = f"{words.findings.period.unit}s" if words.findings.period else "batches"
    return f"{'on' if batches == 'days' else 'in'} {share(part)} of {batches}"


def _left(used: float, slack: float, printed: str) -> float:
    """The slack beside the use as it is printed, so that the two add up to the limit."""
    return used + slack - float(printed.replace(",", ""))


def _as_chance(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _chance(words: Words, result: ConstraintResult) -> str | None:
    floors = words.findings.floors
    if result.in_batch:
        if result.chance == 1:
            return None
        how = "It is exceeded" if result.constraint.price_cap is None else "Overtime is paid"
        when = _on_share_of_batches(words, 1 - result.chance)
        return f"{how} {when}" if words.chosen.capacity[0].groups > 1 else None
    if isinstance(result.constraint, Limit):
        return _beside_the_use(words, result, "keeping to it on average in the long run")
    if floors is None or not floors.enforced:
        return None
    if len(floors.targets) > 1:
        return _beside_the_use(words, result, "meeting it")
    text = _beside_the_use(words, result, "meeting it on new cases in the long run")
    return text + _margin(floors) if words.chosen.eligible else text


def _beside_the_use(words: Words, result: ConstraintResult, event: str) -> str:
    """The chance of the event, with the reason why the rule stands if it missed the constraint here."""
    chance = f"chance of {event} is {_as_chance(result.chance)}"
    is_excused, final = not result.kept and words.chosen.eligible, result.used_by_final_rule
    is_apart = final is not None and result.used is not None and abs(float(final - result.used)) >= _NOTICEABLE
    if words.chosen.basis == "cross-validated" and words.chosen.tuning and (is_excused or is_apart):
        # The rate is that of the folds' rules, and the chance is that of the final one, so the two can seem at odds.
        trials = "That is for trial rules, each set on part of the cases."
        if final is None:
            return f"{trials} For the final rule, set on all, the {chance}"
        return f"{trials} The final rule, set on all, has {percent_beside(final, result.bound)}, and its {chance}"
    if not is_excused:
        return f"The {chance}"
    return f"The gap is too small to rule this choice out, but the {chance}"


def _margin(floors: Floors) -> str:
    """What follows the chance that the targets hold, if that is low."""
    chance = floors.chance or 0
    if floors.assure is None:
        return "; --assure leaves a margin" if chance < _UNLIKELY else ""
    if chance >= floors.assure:
        return ""
    text = f", short of the {share(floors.assure)} asked for"
    if floors.cases_needed:
        text += f". To leave that margin, the rule would have to be set on about {figure(floors.cases_needed)} cases"
    return text


def _worth(words: Words, result: ConstraintResult) -> str | None:
    """Its price in plain words, and what dropping it would save."""
    if result.binds is False:
        return "It changes no decision, and costs nothing"
    wording, sentences = result.constraint.wording, []
    if price := float(result.price or 0):
        parts = {"price": 1, "price_times_bound": float(result.bound), "rest_of_price": 1 - float(result.bound)}
        prices = {name: _price(words, price * part, is_mean=result.in_batch) for name, part in parts.items()}
        sentences.append(f"This {wording.noun} treats {filled(words, wording.price, result, **prices)}")
    # What a team costs is its pay, which has a line of its own.
    if result.cost is not None and result.kind != "team":
        cost = words.scale.of(result.cost, words.chosen)
        gain = f"{words.voice.save} a further {words.roughly(cost)}" if cost > 0 else "not have helped"
        dropping = "With the same model, dropping" if _baseline_saves_more(words, cost) else "Dropping"
        sentences.append(f"{dropping} the {_LABELS.get(wording.noun, 'Limit').lower()} would {gain}")
    return ". ".join(sentences)


def _baseline_saves_more(words: Words, cost: Number) -> bool:
    """Whether a baseline that misses the constraints would save more than to free the model's own rule of one."""
    reference = words.reference
    if reference is None or not reference.is_baseline or reference.eligible or not words.chosen.model:
        return False
    return words.scale.lead(reference, words.chosen) > max(cost, 0) * (1 + _ROUNDING)


def _price(words: Words, price: float, *, is_mean: bool) -> str:
    """A batch has a price of its own, so only their mean can be given."""
    size = f"about {figure(float(f'{price:.2g}'), 2)}" if is_mean else figure(price, 3)
    return words.voice.with_unit(size)


def _of_all_targets(words: Words) -> Iterator[str]:
    findings, floors, how = words.findings, words.findings.floors, words.findings.instructions
    if floors and floors.chance is not None and len(floors.targets) > 1:
        which = "both" if len(floors.targets) == 2 else "all"
        chance = _as_chance(floors.chance) + _margin(floors)
        yield f"The chance of meeting {which} on new cases in the long run is {chance}"
    if words.chosen.rule == "constrained" and findings.costs.columns and how and not how.amounts:
        yield f"The rule goes by the score alone, without {series(findings.costs.columns, 'or')}"


def _more_room(words: Words, result: ConstraintResult) -> str | None:
    """From the table of capacities, where that is of the very rule that is recommended."""
    findings, worth = words.findings, CapacityWorth.of(words.findings)
    if worth is None or findings.staffing or findings.realtime or worth.stated.policy != words.chosen.name:
        return None
    row = None if findings.floors and not worth.stated.is_tuned_again else worth.next_round
    if row is None or row.capacity < worth.stated.capacity or not worth.use.full_groups:
        return None
    gain, how = worth.stated.total_cost - row.total_cost, findings.instructions
    if result.cost is not None:
        # To a rule that weighs costs, only luck makes a wider limit worth more than none at all.
        is_luck = how is not None and how.weighs_costs and gain > max(result.cost, 0) * (1 + _ROUNDING)
        if is_luck or max(gain, result.cost) <= 0:  # That neither would have helped need not be said twice.
            return None
    room = f"{'A budget of' if worth.use.spend else 'Room for'} {worth.size(row)}"
    room += " without overtime" if worth.use.overtime_cases else ""
    if worth.saving(row) <= 0:
        return f"{room} would not have helped"
    money = words.roughly(worth.saving(row))
    return f"{room} would {words.voice.save} a further {money}{'' if worth.use.spend else ', before paying for it'}"
