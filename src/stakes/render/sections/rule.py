"""This module orders what `stakes rule` prints: the best action at each probability, from the costs alone."""

from stakes.core.numbers import figure
from stakes.core.results import RuleFindings
from stakes.core.words import series
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice


def rule_outline(findings: RuleFindings) -> list[Section]:
    """Return the sections that `stakes rule` prints: the best action at each probability, the costs and the
    assumptions.

    Caveats, a table of probability bands, and the expected costs of one given case are added where they apply.
    """
    from stakes.render.sections import audit

    voice = Voice(findings.costs)
    sections = [Section("", [" ".join(_rule_sentences(findings))], is_lead=True)]
    if findings.caveats:
        sections.append(Section("Caveats", [Bullets([caveat.message for caveat in findings.caveats])]))
    if len(findings.bands) > 2:
        rows = [[band.action, figure(band.low, 6), figure(band.high, 6)] for band in findings.bands]
        sections.append(Section("Bands", [TextTable(["Action", "From", "To"], rows)]))
    if findings.expected_cost and findings.probability:
        chances = list(findings.probability.values())
        rows = [
            [
                action,
                " + ".join(f"{figure(p, 6)} x {voice.value(x)}" for p, x in zip(chances, row, strict=True)),
                voice.value(findings.expected_cost[action]),
            ]
            for action, row in zip(findings.costs.actions, findings.costs.matrix(), strict=True)
        ]
        headers = ["Action", f"Probability x {voice.noun}", f"Expected {voice.noun}"]
        sections.append(Section("This case", [TextTable(headers, rows, 2)]))
    costs = audit.costs_section(findings.costs)
    blocks: list[Block] = [*costs.blocks, *_threshold_arithmetic(findings)]
    return [*sections, Section(costs.title, blocks), Section("This assumes", [Bullets(findings.assumptions)])]


def _rule_sentences(findings: RuleFindings) -> list[str]:
    """Return the opening sentences: the best action for any given case, and the probability at which each starts."""
    voice, sentences = Voice(findings.costs), []
    if findings.best and findings.expected_cost:
        size = voice.money(voice.signed(findings.expected_cost[findings.best[0]]))
        choice = f"{series(findings.best)} tie" if len(findings.best) > 1 else f"{findings.best[0]} is best"
        sentences.append(f"For this case, {choice}, at an expected {voice.noun} of {size}.")
    if len(findings.bands) == 1:
        sentences.append(f"Choose {findings.bands[0].action} at every probability.")
    elif findings.bands:
        event = "a positive" if findings.costs.shorthand else findings.positive
        *lower, top = findings.bands
        steps = "".join(f", {band.action} from {figure(band.low, 6)}" for band in lower[:0:-1])
        sentences.append(
            f"Choose {top.action} when the probability of {event} is at least {figure(top.low, 6)}{steps}, "
            f"and {lower[0].action} below that."
        )
    return sentences


def _threshold_arithmetic(findings: RuleFindings) -> list[str]:
    """Return a list of one sentence that derives the threshold from the two costs of error, as fp / (fp + fn).

    The list is empty if the rule is not a single threshold.
    """
    if findings.threshold is None or findings.positive is None:
        return []
    costs, positive = findings.costs, findings.costs.outcomes.index(findings.positive)
    low, high = (costs.matrix()[costs.actions.index(band.action)] for band in findings.bands)
    needless, missed = (figure(x, 12) for x in (high[1 - positive] - low[1 - positive], low[positive] - high[positive]))
    return [
        f"Choosing {findings.bands[1].action} loses {needless} when the outcome is {costs.outcomes[1 - positive]} and "
        f"gains {missed} when it is {findings.positive}, so the threshold is {needless} / ({needless} + {missed}) = "
        f"{figure(findings.threshold, 6)}."
    ]
