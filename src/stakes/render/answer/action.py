"""What to do."""

import re
from collections.abc import Iterator, Mapping, Sequence

from stakes.core.constraints import Limit
from stakes.core.numbers import amount, figure, percent, plain
from stakes.core.results import NO_SCORE, Band, CapacityUse, Instructions, Queue
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.words import series
from stakes.render.answer.cuts import unlimited_actions
from stakes.render.answer.words import Words, capital
from stakes.render.periods import each_period
from stakes.render.policies import demands, tied_with_recommended

_MOST_TIES, _MOST_LISTED = 3, 3
_TOGETHER = "choosing the cases that are expected to {save} most in all"


def action(words: Words) -> list[str]:
    """Sentences."""
    chosen, how = words.chosen, words.findings.instructions
    if chosen.is_baseline and not (how and how.amounts):
        return [*_knock_outs(words), _for_all_alike(words), *_on_models(words)]
    if how is None:
        ties = [words.called(name) for name in tied_with_recommended(words.findings)]
        others = series(ties) if 0 < len(ties) <= _MOST_TIES else f"{len(ties):,} others"
        return [f"Use {chosen.name}." + f" It ties with {others}." * bool(ties)]
    if chosen.rule == "given":
        verb = "Keep today's policy," if chosen is words.reference else "Follow"
        return [f"{verb} the decisions in the column {chosen.model}."]
    rule, first = list(_rule(words, how)), list(_knock_outs(words))
    if (
        len(how.fallback) > 1
        and len(how.queues) == 1
        and not chosen.capacity[how.queues[0].limit].slots
        and how.queues[0].overtime is None
    ):
        return [
            *first,
            f"{capital(words.verb(how.queues[0].action, 'nobody'))}.",
            f"{capital(_from_scores(words, how, how.fallback))}.",
        ]
    if first:
        rule[0] = f"For the other cases: {rule[0][0].lower()}{rule[0][1:]}"
    queues = (_queue(words, how, queue) for queue in how.queues)
    on_arrival = ["Decide each case as it arrives."] * bool(words.findings.realtime)
    return [*first, *rule, *queues, *_quotas(words, how), *_left_over(words, how), *on_arrival, *_on_models(words)]


def _knock_outs(words: Words) -> Iterator[str]:
    how, unseen = words.findings.instructions, words.findings.unobserved
    rules = [f"{words.verb(action)} if {_spoken(condition)}" for action, condition in (how.knock_outs if how else ())]
    if rules:
        yield f"First {'; failing that, '.join(rules)}."
    if unseen:
        yield f'{"Then go" if rules else "Go"} on giving "{unseen.action}" wherever today\'s policy does.'


def _spoken(condition: str) -> str:
    """Without the backticks around names, which only a program needs."""
    return re.sub(r"""('[^']*'|"[^"]*")|`([^`]*)`""", lambda match: match[1] or match[2], condition)


def _for_all_alike(words: Words) -> str:
    """The action of a baseline that reads nothing."""
    chosen, how = words.chosen, words.findings.instructions
    left_over = how.left_over if how else None
    is_drawn = left_over is not None and "random" in (chosen.label or "")
    if how and how.always and not is_drawn and (words.findings.unobserved or how.knock_outs):
        return f"{capital(words.verb(how.always, 'every other case'))}."
    # With more actions, its label says what the rest get.
    if left_over and is_drawn and len(words.findings.costs.actions) == 2:
        return f"{capital(chosen.name)}, and {words.verb(left_over, 'the rest')}."
    return f"{capital(chosen.name)}."


def _on_models(words: Words) -> list[str]:
    """Where a baseline is the best, that the models add nothing."""
    if not words.chosen.is_baseline:
        return []
    # That a saved rule has failed says nothing of a fresh one on its model.
    rivals = [policy for policy in words.findings.policies if policy.model and not policy.is_saved]
    models = list(dict.fromkeys(str(policy.model) for policy in rivals if policy.rule != "given"))
    if words.findings.command == "compare":
        models = list(dict.fromkeys(str(policy.model) for policy in rivals))
    floors = words.findings.floors
    if models and floors and floors.enforced and not any(policy.eligible for policy in rivals if policy.is_set_to_keep):
        where = " on the judged cases" * any(policy.is_set_to_keep for policy in rivals)
        return [f"No rule that was set on {series(models, 'or')} meets the {demands(words.findings)}{where}."]
    verdict = f"At these {words.voice.noun}s, "
    if any(each.binds is not False for each in words.findings.constraints) and (floors is None or floors.enforced):
        is_limited = any(isinstance(each.constraint, Limit) for each in words.findings.constraints)
        verdict = f"Within the {'constraints' if is_limited else demands(words.findings)}, "
    verdict += f"{models[0]} is not worth using." if len(models) == 1 else "no model is worth using."
    return [verdict] if models else []


def _rule(words: Words, how: Instructions) -> Iterator[str]:
    chosen, best = words.chosen, words.voice.either("cost least", "earn most")
    if chosen.rule == NO_SCORE and words.findings.rule_without_score:
        yield f"{capital(words.findings.rule_without_score)}."
    elif chosen.bands:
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
        chances = how.score or ("the chance of each outcome" if chosen.model else "the usual share of each outcome")
        actions = series((name for name, cases in chosen.workload.items() if cases), "or")
        source = "" if how.score or not chosen.model else f" from {chosen.model}"
        evidence = series([*how.amounts, chances])
        yield f"Give each case the action ({actions}) that is expected to {best}, going by {evidence}{source}."
        if how.is_priced:
            yield "Add the prices of the constraints, which are given below."
        yield "That is a sum for each case, which stakes apply does once the rule is saved."
    else:
        yield f"Give each case the action that suits its likeliest outcome, according to {chosen.model}."


def _quotas(words: Words, how: Instructions) -> Iterator[str]:
    for action, quota in how.quotas.items():
        most = words.verb(action, f"at most {percent(quota)} of the cases")
        yield f"{capital(most)}, drawing lots among those that tie."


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
    use = words.chosen.capacity[queue.limit]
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
        "together": _TOGETHER.format(save=words.voice.save),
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
        "together": _TOGETHER.format(save=words.voice.save),
        "random": "on cases drawn at random",
    }.get(str(queue.first), f"{queue.first} {how.score} first")
    actions = series(f'"{action}"' for action in queue.actions)
    limit = f"Spend at most {use.limit} {scope} on {actions}, where a case takes {use.spend}"
    return f"{limit}, {first}{_after_knock_outs(how, queue)}."


def _after_knock_outs(how: Instructions, queue: Queue) -> str:
    return ", once the knock-outs have had their part" * any(action in queue.actions for action, _ in how.knock_outs)


def _left_over(words: Words, how: Instructions) -> Iterator[str]:
    """With two actions, that goes without saying."""
    if len(words.findings.costs.actions) > 2 and any(queue.first for queue in how.queues):
        if how.weighs_costs and len({action for queue in how.queues for action in queue.actions}) > 1:
            yield "The places are given out together, so a case may get another action than it would by itself."
        if only := how.left_over or (next(iter(how.fallback)) if len(how.fallback) == 1 else None):
            yield f"{capital(words.verb(only, 'those that get no place'))}."
        elif how.fallback:
            yield f"Of those that get no place, {_from_scores(words, how, how.fallback)}."
        elif (actions := unlimited_actions(how)) and not how.segments:
            rows = "the table's last row" + "s" * (len(actions) > 2)
            by_cut = f"{series(map(words.verb, actions[:0:-1]), 'or')} from the score in {rows}"
            yield f"For a case that gets no place, {by_cut}, or else {words.verb(actions[0])}."
        else:
            best = words.voice.either("cost least", "earn most")
            yield f"Those that get no place take the other action that is expected to {best}, whatever its cut."


def _from_scores(words: Words, how: Instructions, starts: Mapping[str, float | None]) -> str:
    mildest, *others = starts
    way = "up to" if how.lower_is_positive else "from"
    tests = [f"{words.verb(x)} {way} a score of about {plain(starts[x] or 0)}" for x in reversed(others)]
    return f"{', '.join(tests)}, and {words.verb(mildest, 'the rest')}"
