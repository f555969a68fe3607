"""This module shows what each knock-out is worth. A knock-out is a condition that decides a case before the score."""

from functools import partial

from stakes.core.numbers import figure
from stakes.core.results import Findings, KnockOutResult
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.words import capital
from stakes.render.answer.choices import aligned
from stakes.render.answer.words import Words, share
from stakes.render.layout.document import Section, TextTable, span, without_empty_columns


def knock_outs_section(findings: Findings) -> Section | None:
    """Return the section on how many cases each knock-out decides and what it saves, or None if there are none.

    A knock-out is a condition that decides a case before the score. The findings must be `in_plain_words`.
    """
    if not findings.knock_outs or findings.recommended is None:
        return None
    words = Words(findings)
    voice, scaled = words.voice, partial(words.scale.of, policy=words.chosen)
    savings = aligned([scaled(x.saving) if _is_large_enough(x) else None for x in findings.knock_outs])
    rows = [
        [
            f"{words.verb(each.action)} if {each.condition}",
            figure(each.cases),
            figure(each.unseen_cases) if findings.unobserved else "-",
            share(each.positive_rate) if _is_large_enough(each) else "-",
            saving,
            span(scaled(each.low), scaled(each.high)) if _is_large_enough(each) and not each.changes_nothing else "-",
            _verdict(words, each),
        ]
        for each, saving in zip(findings.knock_outs, savings, strict=True)
    ]
    headers = [
        "Knock-out",
        "Cases",
        "Unseen",
        capital(words.outcome or "positive"),
        capital(f"{voice.saving} {words.scale.words}"),
    ]
    table = without_empty_columns(TextTable([*headers, "Likely range", "Worth it?"], rows))
    policy = findings[findings.knock_outs[0].policy]
    rule = "they are treated like the rest" if policy.is_baseline else f"{words.called(policy)} decides them"
    note = (
        "Cases are the judged ones that it decides. "
        f"Each {voice.saving} is against dropping just that knock-out: its cases go to any later one "
        f"that they meet, and otherwise {rule}."
    )
    if findings.unobserved:
        note += f" Unseen are the further cases that it decides, which have no outcome and so no {voice.saving}."
    return Section("What the knock-outs are worth", [table, note])


def _is_large_enough(result: KnockOutResult) -> bool:
    """Return whether the knock-out decides enough cases that its figures give no single case away."""
    return result.cases >= HIDDEN_AMONG


def _verdict(words: Words, result: KnockOutResult) -> str:
    """Return a knock-out's cell under "Worth it?", such as "yes", "not sure" or "too few to say"."""
    if result.changes_nothing:
        return "changes nothing"
    if result.unseen_changed:
        return "cannot be known"
    if not _is_large_enough(result):
        return "too few to say"
    return "yes" if result.low > 0 else "no" if result.high < 0 else "not sure"
