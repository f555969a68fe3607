"""What to do."""

import re
from collections.abc import Iterator, Sequence

from stakes.core.constraints import Limit
from stakes.core.numbers import figure, percent, readable
from stakes.core.results import CapacityUse, Instructions, Queue
from stakes.core.words import series
from stakes.render.answer.bands import COMPETITION, average_batch, bands_sentence, lookup_sentence
from stakes.render.answer.words import Words, capital
from stakes.render.sections.policies import demands, tied_with_recommended
from stakes.render.wording.periods import each_period

_MOST_TIES = 3
_TOGETHER = "choosing the cases that are expected to {save} most in all"


def action(words: Words) -> list[str]:
    """Sentences."""
    chosen, how = words.chosen, words.findings.instructions
    if chosen.is_baseline and not (how and how.amounts):
        return [*_knock_outs(words), _for_all_alike(words), *_on_models(words)]
    if how is None:
        ties = [words.called(name) for name in tied_with_recommended(words.findings)]
        others = series(ties) if 0 < len(ties) <= _MOST_TIES else f"{len(ties):,} others"
        return [f"Use {chosen.name}.", *([f"It ties with {others}."] if ties else [])]
    if chosen.rule == "given":
        verb = "Keep today's policy," if chosen is words.reference else "Follow"
        return [f"{verb} the decisions in the column {chosen.model}."]
    rule, first = list(_rule(words, how)), list(_knock_outs(words))
    if first:
        rule[0] = f"For the other cases: {rule[0][0].lower()}{rule[0][1:]}"
    queues = (_queue(words, how, queue) for queue in how.queues)
    on_arrival = ["Decide each case as it arrives."] if words.findings.realtime else []
    return [
        *first,
        *rule,
        *queues,
        *_usual_cut(words, how),
        *_quotas(words, how),
        *_left_over(words, how),
        *on_arrival,
        *_on_models(words),
    ]


def _knock_outs(words: Words) -> Iterator[str]:
    how, unseen = words.findings.instructions, words.findings.unobserved
    rules = [f"{words.verb(action)} if {_spoken(condition)}" for action, condition in (how.knock_outs if how else ())]
    if rules:
        yield f"First {rules[0]}."
        yield from (f"Of the rest, {rule}." for rule in rules[1:])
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
    # Unless the rest get the milder of two actions, its label says what they get.
    if how and left_over and is_drawn and len(words.findings.costs.actions) == 2 and how.order[1:] != (left_over,):
        return f"{capital(chosen.name)}, and {words.verb(left_over, 'the rest')}."
    return f"{capital(chosen.name)}."


def _on_models(words: Words) -> list[str]:
    """Where a baseline is the best, that the models add nothing."""
    if not words.chosen.is_baseline or words.overruled:
        return []
    # That a saved rule has failed says nothing of a fresh one on its model.
    rivals = [policy for policy in words.findings.policies if policy.model and not policy.is_saved]
    models = list(dict.fromkeys(str(policy.model) for policy in rivals if policy.rule != "given"))
    if words.findings.command == "compare":
        models = list(dict.fromkeys(str(policy.model) for policy in rivals))
    floors, how = words.findings.floors, words.findings.instructions
    if models and how and words.has_no_choice:
        return [f"{_no_room(words, how, how.closed)}, so there is nothing for a model to decide."]
    if models and floors and floors.enforced and not any(policy.eligible for policy in rivals if policy.is_set_to_keep):
        where = " on the judged cases" if any(policy.is_set_to_keep for policy in rivals) else ""
        return [f"No rule that was set on {series(models, 'or')} meets the {demands(words.findings)}{where}."]
    verdict = f"At these {words.voice.noun}s, "
    if any(each.binds is not False for each in words.findings.constraints) and (floors is None or floors.enforced):
        is_limited = any(isinstance(each.constraint, Limit) for each in words.findings.constraints)
        verdict = f"Within the {'constraints' if is_limited else demands(words.findings)}, "
    verdict += f"{models[0]} is not worth using." if len(models) == 1 else "no model is worth using."
    return [verdict] if models else []


def _rule(words: Words, how: Instructions) -> Iterator[str]:
    chosen, best = words.chosen, words.voice.either("cost least", "earn most")
    if how.by_amount:
        yield f"{capital(how.by_amount)}."
    elif len(how.cuts) > 1:
        yield f"{capital(lookup_sentence(words, how))}."
    elif _is_one_threshold_with_limit(how):
        yield f"{capital(bands_sentence(words, how, how.cuts_with_room[0]))}."
    elif how.cuts:
        sentence = bands_sentence(words, how, how.cuts[0])
        if how.cuts_with_room:
            sentence = f"{average_batch(words)}, {sentence}"
        yield f"{capital(sentence)}."
        if how.amounts and not how.cuts_with_room:
            yield f"The {how.amounts[0]} makes no difference."
    elif how.weighs_costs:
        chances = how.score or ("the chance of each outcome" if chosen.model else "the usual share of each outcome")
        actions = series((name for name, cases in chosen.workload.items() if cases), "or")
        source = "" if how.score or not chosen.model else f" from {chosen.model}"
        evidence = series([*how.amounts, chances])
        yield f"Give each case the action ({actions}) that is expected to {best}, going by {evidence}{source}."
        if how.is_priced:
            are_given = any(each.price for each in words.findings.constraints)
            yield f"Add the prices of the constraints, which are {'given below' if are_given else 'in the policy'}."
        yield "That is a sum for each case, which stakes apply does once the rule is saved."
    else:
        yield f"Give each case the action that suits its likeliest outcome, according to {chosen.model}."


def _quotas(words: Words, how: Instructions) -> Iterator[str]:
    for action, quota in how.quotas.items():
        most = words.verb(action, f"at most {percent(quota)} of the cases")
        yield f"{capital(most)}, drawing lots among those that tie."


def _is_one_threshold_with_limit(how: Instructions) -> bool:
    """Such a rule can be said exactly: the threshold, and then who is served first."""
    return len(how.order) == 2 and len(how.cuts_with_room) == len(how.cuts) == 1 and not how.amounts


def _usual_cut(words: Words, how: Instructions) -> Iterator[str]:
    """What a limit does to the bands that one sentence has given."""
    if len(how.cuts) != 1 or not how.cuts_with_room:
        return
    [usual] = how.cuts
    if not _is_one_threshold_with_limit(how):
        yield COMPETITION
    elif usual.starts:
        yield f"{capital(average_batch(words))}, the limit moves the cut to about {readable(f'{usual.starts[0]:.6g}')}."


def _no_room(words: Words, how: Instructions, actions: Sequence[str]) -> str:
    doing = series(map(words.verb, dict.fromkeys(actions)), "or")
    if any(action in actions for action, _ in how.knock_outs):
        return f"The knock-outs use up all the room to {doing}"
    return f"There is no room to {doing}"


def _queue(words: Words, how: Instructions, queue: Queue) -> str:
    use = words.chosen.capacity[queue.limit]
    if queue.action in how.closed:
        return f"{_no_room(words, how, queue.actions)}."
    if use.spend:
        return _within_budget(words, how, queue, use)
    is_share = use.limit.endswith("%")
    size = f"{use.limit} {'of the cases' if is_share else 'case' if use.limit == '1' else 'cases'}"
    if use.per:
        size += f" {each_period(words.findings, use.per)}"
    elif words.findings.volume and not is_share:
        size += f" in {figure(words.findings.volume)}"
    if queue.overtime is not None:
        extra = words.money(queue.overtime)
        if not use.slots:
            return f"Every case to {words.verb(queue.action)} is overtime, at {extra} more each."
        if queue.first is None:
            return f"Past {size}, {words.verb(queue.action)} all the same, at {extra} more each."
        return f"Past {size}, {words.verb(queue.action)} only where it is worth the extra {extra} each."
    first = {
        "gain": f"first those where it is expected to {words.voice.save} most",
        "together": _TOGETHER.format(save=words.voice.save),
        "random": "drawn at random",
    }.get(str(queue.first), f"{queue.first} {how.score} first")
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
    limit = f"Spend at most {use.limit} {scope} on {actions}, counting {use.spend} for each case"
    return f"{limit}, {first}{_after_knock_outs(how, queue)}."


def _after_knock_outs(how: Instructions, queue: Queue) -> str:
    is_shared = any(action in queue.actions for action, _ in how.knock_outs)
    return ", once the knock-outs have had their part" if is_shared else ""


def _left_over(words: Words, how: Instructions) -> Iterator[str]:
    """What becomes of a case that gets no place. With two actions that goes without saying, and bands show it."""
    if how.cuts or len(words.findings.costs.actions) == 2 or not any(queue.first for queue in how.queues):
        return
    if how.weighs_costs and len({action for queue in how.queues for action in queue.actions}) > 1:
        yield "The places are given out together, so a case may get another action than it would by itself."
    if how.left_over:
        yield f"{capital(words.verb(how.left_over, 'those that get no place'))}."
    else:
        best = words.voice.either("cost least", "earn most")
        yield f"Those that get no place take the other action that is expected to {best}."
