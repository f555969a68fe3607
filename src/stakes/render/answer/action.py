"""What to do."""

import re
from collections.abc import Iterator, Mapping, Sequence

from stakes.core.numbers import amount, figure, plain
from stakes.core.results import Band, CapacityUse, Instructions, Queue
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.words import series
from stakes.render.answer.cuts import unlimited_actions
from stakes.render.answer.words import Words, capital
from stakes.render.periods import each_period
from stakes.render.policies import demands, tied_with_recommended

_MOST_TIES, _MOST_LISTED = 3, 3


def action(words: Words) -> list[str]:
    """Sentences."""
    chosen, how = words.chosen, words.findings.instructions
    if chosen.is_baseline:
        return [*_knock_outs(words), *_without_model(words)]
    if how is None:
        ties = [words.called(name) for name in tied_with_recommended(words.findings)]
        others = series(ties) if 0 < len(ties) <= _MOST_TIES else f"{len(ties):,} others"
        return [f"Use {chosen.name}." + f" It ties with {others}." * bool(ties)]
    if chosen.rule == "given":
        verb = "Keep today's policy," if chosen is words.reference else "Follow"
        return [f"{verb} the decisions in the column {chosen.model}."]
    rule, first = list(_rule(words, how)), list(_knock_outs(words))
    if len(how.fallback) > 1 and how.queues and not chosen.capacity[0].slots and how.queues[0].overtime is None:
        return [
            *first,
            f"{capital(words.verb(how.queues[0].action, 'nobody'))}.",
            f"{capital(_from_scores(words, how, how.fallback))}.",
        ]
    if first:
        rule[0] = f"For the other cases: {rule[0][0].lower()}{rule[0][1:]}"
    queues = (_queue(words, how, queue) for queue in how.queues)
    on_arrival = ["Decide each case as it arrives."] * bool(words.findings.realtime)
    return [*first, *rule, *queues, *_left_over(words, how), *on_arrival]


def _knock_outs(words: Words) -> Iterator[str]:
    how, unseen = words.findings.instructions, words.findings.unobserved
    if unseen:
        yield f'Go on giving "{unseen.action}" wherever today\'s policy does.'
    if how and how.knock_outs:
        rules = [f"{words.verb(action)} if {_spoken(condition)}" for action, condition in how.knock_outs]
        yield f"{'Then' if unseen else 'First'} {'; failing that, '.join(rules)}."


def _spoken(condition: str) -> str:
    """Without the backticks around names, which only a program needs."""
    return re.sub(r"""('[^']*'|"[^"]*")|`([^`]*)`""", lambda match: match[1] or match[2], condition)


def _without_model(words: Words) -> list[str]:
    chosen, how = words.chosen, words.findings.instructions
    left_over = how.left_over if how and how.queues and "random" in (chosen.label or "") else None
    # With more actions, its label says so.
    rest = f", and {words.verb(left_over, 'the rest')}" if left_over and len(words.findings.costs.actions) == 2 else ""
    name = chosen.name
    if how and how.always and not left_over and (words.findings.unobserved or how.knock_outs):
        name = words.verb(how.always, "every other case")
    # That a saved rule has failed says nothing of a fresh one on its model.
    rivals = [policy for policy in words.findings.policies if policy.model and not policy.is_saved]
    models = list(dict.fromkeys(str(policy.model) for policy in rivals if policy.rule != "given"))
    if words.findings.command == "compare":
        models = list(dict.fromkeys(str(policy.model) for policy in rivals))
    floors = words.findings.floors
    verdict = (
        f"Within the {demands(words.findings)}, " if floors and floors.enforced else f"At these {words.voice.noun}s, "
    )
    verdict += f"{models[0]} is not worth using." if len(models) == 1 else "no model is worth using."
    return [f"{capital(name)}{rest}.", *([verdict] if models else [])]


def _rule(words: Words, how: Instructions) -> Iterator[str]:
    chosen, best = words.chosen, words.voice.either("cost least", "earn most")
    if chosen.bands:
        yield _bands(words, how, chosen.bands[::-1] if how.lower_is_positive else chosen.bands)
    elif how.same_cuts:
        yield (
            f"Going by {how.score}, and whatever the {how.amounts[0]}: {_from_scores(words, how, how.cuts[0].starts)}."
        )
    elif how.cuts or how.segments:
        mildest, *others = how.order
        cut = f"is at or {'below' if how.lower_is_positive else 'above'} the cut for the case's "
        cut += series(filter(None, [how.by, *how.amounts[:1]]))
        strongest, *between = map(words.verb, reversed(others))
        others_in_turn = " or else ".join(between) if len(between) <= _MOST_LISTED else "take each action below"
        then = f"; failing that, {others_in_turn} by its own cut" * bool(between)
        yield f"{capital(strongest)} when {how.score} {cut}{then}; otherwise {words.verb(mildest)}."
        if len(how.segments) > MOST_SEGMENTS + 1:
            yield f"The table has the {MOST_SEGMENTS} largest, and the saved rule has all."
    elif how.weighs_costs:
        chances = how.score or "the chance of each outcome"
        actions = series((name for name, cases in chosen.workload.items() if cases), "or")
        source = "" if how.score else f" from {chosen.model}"
        evidence = series([*how.amounts, chances])
        yield f"Give each case the action ({actions}) that is expected to {best}, going by {evidence}{source}."
        yield from _prices(words, how)
        yield "That is a sum for each case, which stakes apply does once the rule is saved."
    else:
        yield f"Give each case the action that suits its likeliest outcome, according to {chosen.model}."


def _prices(words: Words, how: Instructions) -> Iterator[str]:
    """A table of cuts already allows for them."""
    if how.prices and not how.cuts:
        changes = [
            f'"{action}" as {words.money(abs(price))} {"dearer" if price > 0 else "cheaper"}'
            + (f" for each unit of {how.spend[action]}" if action in how.spend else "")
            for action, price in how.prices.items()
        ]
        yield f"To keep to the {'targets' if words.findings.floors else 'limit'}, count {series(changes)} than it is."


def _bands(words: Words, how: Instructions, bands: Sequence[Band]) -> str:
    """`bands` run from the least positive score to the most."""
    mildest, *others = bands
    if not others:
        return f"{capital(words.verb(mildest.action, 'every case'))}, whatever its {how.score}."
    tests, beyond = [], "or less" if how.lower_is_positive else "or more"
    for band in reversed(others):
        cut = plain((band.high if how.lower_is_positive else band.low) or 0)
        tests.append(f"{words.verb(band.action)} when {how.score} is {cut} {beyond}")
    return capital(f"{'; failing that, '.join(tests)}; otherwise {words.verb(mildest.action)}.")


def _queue(words: Words, how: Instructions, queue: Queue) -> str:
    use = next(use for use in words.chosen.capacity if use.action == queue.action)
    if use.spend:
        return _within_budget(words, how, queue, use)
    is_share = use.limit.endswith("%")
    size = f"{use.limit} {'of the cases' if is_share else 'case' if use.limit == '1' else 'cases'}"
    if use.per:
        size += f" {each_period(words.findings, use.per)}"
    elif words.findings.volume and not is_share:
        size += f" in {figure(words.findings.volume)}"
    if queue.overtime is not None:
        extra = " ".join(filter(None, [amount(queue.overtime), words.findings.costs.unit]))
        if queue.first is None:
            return f"Past {size}, {words.verb(queue.action)} all the same, at {extra} more each."
        return f"Past {size}, {words.verb(queue.action)} only where it is worth the extra {extra} each."
    first = {
        "gain": f"first those where it is expected to {words.voice.save} most",
        "random": "drawn at random",
    }.get(str(queue.first), f"{queue.first} {how.score} first")
    if queue.usually:
        first += f" (usually scores from {plain(queue.usually[0])} to {plain(queue.usually[1])})"
    return f"{capital(words.verb(queue.action, f'at most {size}'))}, {first}{_after_knock_outs(how, queue)}."


def _within_budget(words: Words, how: Instructions, queue: Queue, use: CapacityUse) -> str:
    findings = words.findings
    scope = (
        each_period(words.findings, use.per)
        if use.per
        else f"for {figure(findings.volume)} cases"
        if findings.volume
        else "in all"
    )
    first = {
        "gain": f"first where it is expected to {words.voice.save} most for the money",
        "random": "on cases drawn at random",
    }.get(str(queue.first), f"{queue.first} {how.score} first")
    limit = f'Spend at most {use.limit} {scope} on "{queue.action}", where a case takes {use.spend}'
    return f"{limit}, {first}{_after_knock_outs(how, queue)}."


def _after_knock_outs(how: Instructions, queue: Queue) -> str:
    return ", once the knock-outs have had their part" * any(action == queue.action for action, _ in how.knock_outs)


def _left_over(words: Words, how: Instructions) -> Iterator[str]:
    """With two actions, that goes without saying."""
    if len(words.findings.costs.actions) > 2 and any(queue.first for queue in how.queues):
        if how.weighs_costs and len(how.queues) > 1:
            yield "The limits are filled together, so a case may get a place for another action than its own."
        if only := how.left_over or (next(iter(how.fallback)) if len(how.fallback) == 1 else None):
            yield f"{capital(words.verb(only, 'those that get no place'))}."
        elif how.fallback:
            yield f"Of those that get no place, {_from_scores(words, how, how.fallback)}."
        elif (actions := unlimited_actions(how)) and not how.segments:
            by_cut = f"{series(map(words.verb, actions[:0:-1]), 'or')} by the last row{'s' * (len(actions) > 2)}"
            yield f"With no place, {by_cut}, or else {words.verb(actions[0])}."
        else:
            best = words.voice.either("cost least", "earn most")
            yield f"Those that get no place take the other action that is expected to {best}, whatever its cut."


def _from_scores(words: Words, how: Instructions, starts: Mapping[str, float | None]) -> str:
    mildest, *others = starts
    way = "up to" if how.lower_is_positive else "from"
    tests = [f"{words.verb(x)} {way} a score of about {plain(starts[x] or 0)}" for x in reversed(others)]
    return f"{', '.join(tests)}, and {words.verb(mildest, 'the rest')}"
