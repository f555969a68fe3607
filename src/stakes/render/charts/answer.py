"""The one chart that goes with the answer: what each of its choices saves."""

from stakes.core.results import Findings
from stakes.render.answer.choices import aligned, row_label, shown_policies
from stakes.render.answer.words import Words
from stakes.render.answer.worth import saving_of
from stakes.render.charts.bars import Bar, bar_chart
from stakes.render.charts.style import Chart, NotApplicable, in_unit

_MOST_CHOICES = 6


def choices(findings: Findings) -> Chart:
    """Of findings that are `in_plain_words`. Where nothing is saved against a reference, it shows the costs."""
    if findings.recommended is None:
        raise NotApplicable("This chart needs a value for every cost, and one is left unstated.")
    words = Words(findings)
    voice, scale, policies = words.voice, words.scale, shown_policies(words)[:_MOST_CHOICES]
    savings = [(policy, saving) for policy in policies if (saving := saving_of(policy, findings.reference))]
    if words.reference and savings and savings[0][0] is words.chosen and scale.saving(savings[0][1]) is not None:
        policies = [policy for policy, _ in savings]
        sizes = [scale.saving(saving) or 0 for _, saving in savings]
        limits = [scale.limits(policy, saving) for policy, saving in savings]
        noun, against = voice.saving, f" against {words.called(words.reference)}"
    else:
        sizes = [voice.signed(scale.cost(policy) or 0) for policy in policies]
        limits, noun, against = [None] * len(policies), voice.noun, ""
    bars = [
        Bar(row_label(findings, policy), float(size), text, *map(float, ends or ()))
        for policy, size, text, ends in zip(policies, sizes, aligned(sizes), limits, strict=True)
    ]
    axis = f"{noun.capitalize()} {scale.words}"
    note = "Lines show the likely range." * any(limits)
    return bar_chart(axis + against, note, bars, row_label(findings, words.chosen), in_unit(axis, findings.costs))
