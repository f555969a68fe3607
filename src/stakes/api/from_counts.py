"""`compare` and `rule`: the jobs that need no cases."""

from collections.abc import Iterable, Mapping
from typing import Any

from stakes.analysis.comparison import compare_counts
from stakes.analysis.formula import rule_from_costs
from stakes.api.arguments import Path, call_text, require_costs, several
from stakes.api.outputs import check_outputs
from stakes.api.result import Result, RuleResult
from stakes.core.costs import CostTable
from stakes.core.counts import Counts, counts_from
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import positive_number
from stakes.core.results import Caveat
from stakes.data.counts import CountsInput, parse_counts, read_counts
from stakes.data.reading.options import ReadOptions


def compare(
    counts: Any,
    costs: CostTable,
    *,
    positive: object = None,
    vary: str | Iterable[str] | None = None,
    volume: float | str | None = None,
    report: Path | Iterable[Path] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Result:
    """Which of several policies is cheapest, from their confusion counts.

    `counts` is `{model: Counts}` (or a list of `Counts` for a model at several thresholds), a counts file or frame,
    or a list of texts such as `"A: tp=70 fn=30 fp=90 tn=810"`. The other arguments mirror the command's options.

    >>> from stakes import Costs
    >>> compare({"A": Counts(tp=70, fn=30, fp=90, tn=810)}, Costs.binary(fp=30, fn=120))["A"].total_cost
    Fraction(6300, 1)
    """
    reports: list[Path] = several(report)
    check_outputs(reports, None, [counts])
    options = ReadOptions(sheet, encoding, separator, decimal)
    typed = isinstance(counts, Mapping | list | tuple)
    if typed and options != ReadOptions():
        raise StakesError("--sheet, --encoding, --separator and --decimal have no effect without a counts file.")
    found = _typed(counts) if typed else read_counts(counts, options)
    if not found.policies:
        raise StakesError("There are no counts to compare.")
    size = None if volume is None else positive_number(volume, "--volume")
    findings = compare_counts(found.policies, require_costs(costs), positive, several(vary), size)
    result = Result.of(
        findings,
        caveats=(*(Caveat("input", note) for note in found.notes), *findings.caveats),
        sources=found.sources,
        reproduce=call_text("compare", counts, {"positive": positive, "vary": vary, "volume": volume, **vars(options)}),
    )
    for path in reports:
        result.report(path)
    return result


def _typed(counts: Mapping[Any, Any] | Iterable[str]) -> CountsInput:
    if not isinstance(counts, Mapping):
        return CountsInput([parse_counts(str(text)) for text in counts])
    policies = []
    for model, entry in counts.items():
        for each in entry if isinstance(entry, list | tuple) else [entry]:
            if not isinstance(each, Counts | Mapping):
                raise StakesError(f"The counts of {quoted(model)} must be labelled, as in Counts(tp=, fn=, fp=, tn=).")
            policies.append((str(model), each if isinstance(each, Counts) else counts_from(each, quoted(model))))
    return CountsInput(policies)


def rule(
    costs: CostTable, *, positive: object = None, probability: float | str | Mapping[Any, float | str] | None = None
) -> RuleResult:
    """From which probability to act, given only the costs.

    `probability` also prices one case: that of the positive outcome, or `{outcome: probability}`.

    >>> from stakes import Costs
    >>> rule(Costs.binary(fp=30, fn=120)).threshold
    Fraction(1, 5)
    """
    return RuleResult(**vars(rule_from_costs(require_costs(costs), positive, probability)))
