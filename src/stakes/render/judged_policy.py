"""One policy of a result, shown by itself."""

from stakes.core.costs import CostTable
from stakes.core.numbers import amount, figure, percent, plain
from stakes.core.results import PolicyResult
from stakes.core.results.findings import PolicySums
from stakes.render.audit import ORIENTATION, account_blocks, is_from_rates
from stakes.render.document import Block, Section, TextTable, Voice


def judged_policy_sections(costs: CostTable, policy: PolicyResult, sums: PolicySums | None) -> list[Section]:
    voice, metrics = Voice(costs), policy.metrics
    noun, saving = voice.noun.capitalize(), voice.saving.capitalize()
    figures = {
        "Threshold": "-" if policy.threshold is None else plain(policy.threshold),
        "Cases": figure(policy.cases),
        noun: voice.value(policy.total_cost),
        "95% interval": voice.interval(policy.low, policy.high),
        "Per case": voice.value(policy.cost_per_case),
        **{f"{saving} against {each.against}": amount(each.total) for each in policy.savings},
        "Flagged": percent(metrics.flag_rate),
        "Sensitivity": percent(metrics.sensitivity),
        "Specificity": percent(metrics.specificity),
        "Precision": percent(metrics.precision),
    }
    table = TextTable(["Figure", "Value"], [[name, value] for name, value in figures.items() if value != "-"])
    rule: list[Block] = [f"Rule: {policy.description}."] if policy.description else []
    summary = Section(f"Policy {policy.label or policy.name}", [*rule, table])
    if is_from_rates(policy):
        return [summary]
    return [summary, Section(f"Count x {voice.noun}", [ORIENTATION, *account_blocks(costs, policy, sums)])]
