"""Which sections a result has, and in what order."""

from collections.abc import Sequence

from stakes.core.numbers import figure
from stakes.core.results import Findings, RuleFindings
from stakes.core.words import series
from stakes.render import audit, operations, policies, what_if
from stakes.render.document import Block, Bullets, Section, TextTable, Voice
from stakes.render.headline import headline
from stakes.render.naming import as_spoken


def outline(findings: Findings, show: Sequence[str] = ()) -> list[Section]:
    """`show` names the long tables to add for each model."""
    findings = as_spoken(findings)
    sections = [
        Section("", [" ".join(headline(findings))]),
        policies.caveats_section(findings),
        *operations.drift_sections(findings),
        policies.policies_section(findings) if findings.recommended else None,
        what_if.break_even_section(findings),
        policies.verdicts_section(findings),
        policies.measures_section(findings),
        policies.auc_section(findings),
        policies.tuning_section(findings),
        operations.workload_section(findings),
        policies.swaps_section(findings),
        operations.segments_section(findings),
        *(operations.MODEL_TABLES[name](findings, model) for name in show for model in findings.models),
        operations.reads_section(findings),
        audit.costs_section(findings.costs),
        *audit.account_sections(findings),
        what_if.robustness_section(findings),
        what_if.winner_map_section(findings),
        what_if.leeway_section(findings),
    ]
    return [section for section in sections if section]


def rule_outline(found: RuleFindings) -> list[Section]:
    voice, sections = Voice(found.costs), [Section("", [" ".join(_rule_sentences(found))])]
    if found.caveats:
        sections.append(Section("Caveats", [Bullets([caveat.message for caveat in found.caveats])]))
    if len(found.bands) > 2:
        rows = [[band.action, figure(band.low, 6), figure(band.high, 6)] for band in found.bands]
        sections.append(Section("Bands", [TextTable(["Action", "From", "To"], rows)]))
    if found.expected_cost and found.probability:
        chances = list(found.probability.values())
        rows = [
            [
                action,
                " + ".join(f"{figure(p, 6)} x {voice.value(x)}" for p, x in zip(chances, row, strict=True)),
                voice.value(found.expected_cost[action]),
            ]
            for action, row in zip(found.costs.actions, found.costs.matrix(), strict=True)
        ]
        headers = ["Action", f"Probability x {voice.noun}", f"Expected {voice.noun}"]
        sections.append(Section("This case", [TextTable(headers, rows, 2)]))
    costs = audit.costs_section(found.costs)
    blocks: list[Block] = [*costs.blocks, *_formula(found)]
    return [*sections, Section(costs.title, blocks), Section("This assumes", [Bullets(found.assumptions)])]


def _rule_sentences(found: RuleFindings) -> list[str]:
    voice, sentences = Voice(found.costs), []
    if found.best and found.expected_cost:
        size = voice.money(voice.signed(found.expected_cost[found.best[0]]))
        choice = f"{series(found.best)} tie" if len(found.best) > 1 else f"{found.best[0]} is best"
        sentences.append(f"For this case, {choice}, at an expected {voice.noun} of {size}.")
    if len(found.bands) == 1:
        sentences.append(f"Choose {found.bands[0].action} at every probability.")
    elif found.bands:
        event = "a positive" if found.costs.shorthand else found.positive
        *lower, top = found.bands
        steps = "".join(f", {band.action} from {figure(band.low, 6)}" for band in lower[:0:-1])
        sentences.append(
            f"Choose {top.action} when the probability of {event} is at least {figure(top.low, 6)}{steps}, "
            f"and {lower[0].action} below that."
        )
    return sentences


def _formula(found: RuleFindings) -> list[str]:
    if found.threshold is None or found.positive is None:
        return []
    costs, positive = found.costs, found.costs.outcomes.index(found.positive)
    low, high = (costs.matrix()[costs.actions.index(band.action)] for band in found.bands)
    needless, missed = (figure(x, 12) for x in (high[1 - positive] - low[1 - positive], low[positive] - high[positive]))
    return [
        f"Choosing {found.bands[1].action} loses {needless} when the outcome is {costs.outcomes[1 - positive]} and "
        f"gains {missed} when it is {found.positive}, so the threshold is {needless} / ({needless} + {missed}) = "
        f"{figure(found.threshold, 6)}."
    ]
