"""This module words the part of the answer that says what to do."""

import re
from collections.abc import Iterator, Sequence

from stakes.core.constraints import Limit
from stakes.core.numbers import figure, percent, readable
from stakes.core.results import CapacityUse, Instructions, Queue
from stakes.core.words import capital, series
from stakes.render.answer.bands import (
    CUTS_MOVE_NOTE,
    average_batch,
    bands_remark,
    bands_sentence,
    lookup_sentence,
    lots_remark,
)
from stakes.render.answer.second_score import after_purchase
from stakes.render.answer.words import Words
from stakes.render.sections.policies import stated_limits, targets_noun, tied_with_recommended
from stakes.render.wording.periods import each_period

_MOST_TIES = 3
_CHOSEN_TOGETHER = "choosing the cases that are expected to {save} most in all"


def action_sentences(words: Words) -> list[str]:
    """Return the sentences that tell the reader how to decide cases under the chosen policy."""
    chosen, how = words.chosen, words.findings.instructions
    if chosen.is_baseline and not (how and how.amounts):
        return [*_knock_out_sentences(words), _baseline_sentence(words), *_why_no_model(words)]
    if how is None:
        ties = [words.called(name) for name in tied_with_recommended(words.findings)]
        if not ties:
            return [f"Use {chosen.name}."]
        others = series(ties) if len(ties) <= _MOST_TIES else f"{len(ties):,} others"
        return [f"Use {chosen.name}.", f"It ties with {others}."]
    if chosen.rule == "given":
        if chosen is words.reference:
            return [f"Keep today's policy, the decisions in the column {chosen.model}."]
        return [f"Follow the decisions in the column {chosen.model}."]
    rule, knock_outs = list(_rule_sentences(words, how)), list(_knock_out_sentences(words))
    if knock_outs:
        rule[0] = f"For the other cases: {rule[0][0].lower()}{rule[0][1:]}"
    queues = (_limit_sentence(words, how, queue) for queue in how.queues)
    on_arrival = ["Decide each case as it arrives."] if words.findings.realtime else []
    return [
        *knock_outs,
        *rule,
        *after_purchase(words, how),
        *filter(None, [bands_remark(words, how)]),
        *queues,
        *_effect_of_limit(words, how),
        *filter(None, [lots_remark(words)]),
        *_quota_sentences(words, how),
        *_left_over_sentences(words, how),
        *on_arrival,
        *_why_no_model(words),
    ]


def _knock_out_sentences(words: Words) -> Iterator[str]:
    """Yield a sentence for each knock-out, a condition that decides a case before the score: "First decline if age <
    18."

    If today's policy hides some outcomes, a last sentence says to go on deciding those cases as it does.
    """
    how, unseen = words.findings.instructions, words.findings.unobserved
    rules = [
        f"{words.verb(action)} if {_without_backticks(condition)}"
        for action, condition in (how.knock_outs if how else ())
    ]
    if rules:
        yield f"First {rules[0]}."
        yield from (f"Of the rest, {rule}." for rule in rules[1:])
    if unseen and rules:
        yield f'Then go on giving "{unseen.action}" wherever today\'s policy does.'
    elif unseen:
        yield f'Go on giving "{unseen.action}" wherever today\'s policy does.'


def _without_backticks(condition: str) -> str:
    """Return a condition without the backticks around its column names, which only a program needs."""
    return re.sub(r"""('[^']*'|"[^"]*")|`([^`]*)`""", lambda match: match[1] or match[2], condition)


def _baseline_sentence(words: Words) -> str:
    """Return the sentence that says what to do under a baseline, a policy that uses no model, such as "Approve every
    case."
    """
    chosen, how = words.chosen, words.findings.instructions
    left_over = how.left_over if how else None
    is_drawn = left_over is not None and chosen.is_random_draw
    if how and how.always and not is_drawn and (words.findings.unobserved or how.knock_outs):
        return f"{capital(words.verb(how.always, 'every other case'))}."
    # The baseline's name already says what the rest get, except when that is the milder of two actions.
    if how and left_over and is_drawn and len(words.findings.costs.actions) == 2 and how.order[1:] != (left_over,):
        return f"{capital(chosen.name)}, and {words.verb(left_over, 'the rest')}."
    return f"{capital(chosen.name)}."


def _why_no_model(words: Words) -> list[str]:
    """Return a list of one sentence on why a baseline is recommended over the models, such as "At these costs, no model
    is worth using."

    The list is empty if no baseline is recommended, the user chose another rule, or there are no models.
    """
    findings, floors, how = words.findings, words.findings.floors, words.findings.instructions
    if not words.chosen.is_baseline or words.overruled:
        return []
    # Saved rules are left out: one that has failed says nothing about a fresh rule on the same model.
    rivals = [policy for policy in findings.policies if policy.model and not policy.is_saved]
    is_compare = findings.command == "compare"
    models = list(dict.fromkeys(str(policy.model) for policy in rivals if is_compare or policy.rule != "given"))
    if not models:
        return []
    if how and words.has_no_choice:
        return [f"{_no_room(words, how, how.closed)}, so there is nothing for a model to decide."]
    if floors and floors.enforced and not any(policy.eligible for policy in rivals if policy.is_set_to_keep):
        where = " on the judged cases" if any(policy.is_set_to_keep for policy in rivals) else ""
        return [f"No rule that was set on {series(models, 'or')} meets the {targets_noun(findings)}{where}."]
    verdict = f"{models[0]} is not worth using" if len(models) == 1 else "no model is worth using"
    verdict += " beyond the knock-outs" if how and how.knock_outs else ""
    if any(each.binds is not False for each in findings.constraints) and (floors is None or floors.enforced):
        is_limited = any(isinstance(each.constraint, Limit) for each in findings.constraints)
        return [f"Within the {'constraints' if is_limited else targets_noun(findings)}, {verdict}."]
    return [f"At these {words.voice.noun}s, {verdict}."]


def _rule_sentences(words: Words, how: Instructions) -> Iterator[str]:
    """Yield the sentences that state the rule itself, apart from its knock-outs and limits."""
    chosen, best = words.chosen, words.voice.either("cost least", "earn most")
    as_it_works_out = words.findings.rule_without_score
    if how.by_amount and as_it_works_out not in (None, how.by_amount):
        # Before its limit, such a rule may ask for the limited action for every case.
        yield f"{capital(average_batch(words))}, {as_it_works_out}."
    elif how.by_amount:
        yield f"{capital(how.by_amount)}."
    elif len(how.cuts) > 1:
        yield f"{capital(lookup_sentence(words, how))}."
    elif _is_one_threshold_with_limit(how) and how.cuts_with_room[0].actions == how.order[1:] and how.queues:
        yield "Fill every place."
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


def _quota_sentences(words: Words, how: Instructions) -> Iterator[str]:
    """Yield a sentence such as "Review at most 5% of the cases, drawing lots among those that tie." for each action on
    which the rule has a quota.
    """
    for action, quota in how.quotas.items():
        most = words.verb(action, f"at most {percent(quota)} of the cases")
        yield f"{capital(most)}, drawing lots among those that tie."


def _is_one_threshold_with_limit(how: Instructions) -> bool:
    """Return whether the rule is one score threshold between two actions, the same for all cases, which a capacity or
    budget moves.

    Such a rule can be stated exactly: the threshold, and then who is served first.
    """
    return len(how.order) == 2 and len(how.cuts_with_room) == len(how.cuts) == 1 and not how.amounts


def _effect_of_limit(words: Words, how: Instructions) -> Iterator[str]:
    """Yield a sentence on how a capacity or budget moves the rule's score thresholds.

    Yield nothing if no limit moves them, or if they vary by segment or amount.
    """
    if len(how.cuts) != 1 or not how.cuts_with_room:
        return
    [usual] = how.cuts
    if not _is_one_threshold_with_limit(how):
        yield CUTS_MOVE_NOTE
    elif usual.starts and not how.bands and not lots_remark(words):
        yield f"{capital(average_batch(words))}, the limit moves the cut to about {readable(f'{usual.starts[0]:.6g}')}."


def _no_room(words: Words, how: Instructions, actions: Sequence[str]) -> str:
    """Return a clause such as "There is no room to review", for `actions` that have no capacity left.

    If a knock-out gives one of them, the clause says that the knock-outs use up the room.
    """
    doing = series(map(words.verb, dict.fromkeys(actions)), "or")
    if any(action in actions for action, _ in how.knock_outs):
        return f"The knock-outs use up all the room to {doing}"
    return f"There is no room to {doing}"


def _limit_sentence(words: Words, how: Instructions, queue: Queue) -> str:
    """Return the sentence that states one capacity or budget, such as "Review at most 20 cases a day, highest risk
    first."

    It also covers a limit that allows overtime, and one that leaves no room. `queue` says which limit, and which cases
    go first.
    """
    use = words.chosen.capacity[queue.limit]
    if queue.action in how.closed:
        return f"{_no_room(words, how, queue.actions)}."
    if use.spend:
        return _budget_sentence(words, how, queue, use)
    limit = stated_limits(words.findings)[queue.limit]
    size = f"{limit} of the cases" if limit.is_share else "1 case" if limit.bound == 1 else f"{limit} cases"
    if use.per:
        size += f" {each_period(words.findings, use.per)}"
    elif words.findings.volume and not limit.is_share:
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
        "together": _CHOSEN_TOGETHER.format(save=words.voice.save),
        "random": "drawn at random",
    }.get(str(queue.first), f"{queue.first} {how.score} first")
    return f"{capital(words.verb(queue.action, f'at most {size}'))}, {first}{_after_knock_outs(how, queue)}."


def _budget_sentence(words: Words, how: Instructions, queue: Queue, use: CapacityUse) -> str:
    """Return the sentence on one budget: how much to spend, on what, and on which cases first."""
    if use.per:
        scope = each_period(words.findings, use.per)
    elif volume := words.findings.volume:
        scope = f"for {figure(volume)} cases"
    else:
        scope = "in all"
    first = {
        "gain": f"first where it is expected to {words.voice.save} most for the money",
        "together": _CHOSEN_TOGETHER.format(save=words.voice.save),
        "random": "on cases drawn at random",
    }.get(str(queue.first), f"{queue.first} {how.score} first")
    actions = series(f'"{action}"' for action in queue.actions)
    limit = f"Spend at most {use.limit} {scope} on {actions}, counting {use.spend} for each case"
    return f"{limit}, {first}{_after_knock_outs(how, queue)}."


def _after_knock_outs(how: Instructions, queue: Queue) -> str:
    """Return ", once the knock-outs have had their part" if a knock-out gives an action that uses up this queue's
    capacity or budget, and otherwise "".
    """
    is_shared = any(action in queue.actions for action, _ in how.knock_outs)
    return ", once the knock-outs have had their part" if is_shared else ""


def _left_over_sentences(words: Words, how: Instructions) -> Iterator[str]:
    """Yield sentences on what happens to the cases that an action's capacity has no room for.

    Yield nothing with only two actions, or where the rule's score bands already show it.
    """
    if how.cuts or len(words.findings.costs.actions) == 2 or not any(queue.first for queue in how.queues):
        return
    if how.weighs_costs and len({action for queue in how.queues for action in queue.actions}) > 1:
        yield "The places are given out together, so a case may get another action than it would by itself."
    if how.left_over:
        yield f"{capital(words.verb(how.left_over, 'those that get no place'))}."
    else:
        best = words.voice.either("cost least", "earn most")
        yield f"Those that get no place take the other action that is expected to {best}."
