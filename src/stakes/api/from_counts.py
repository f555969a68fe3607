"""`compare` and `rule`: the jobs that need no cases."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import PurePath
from typing import Any

from stakes.analysis.costing.bayes_rule import rule_from_costs
from stakes.analysis.evaluation.from_counts import compare_counts
from stakes.api.arguments import Path, call_text, require_costs, several
from stakes.api.result import Result, RuleResult
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.counts import Counts, counts_from
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import positive_number, proportion
from stakes.core.results import Caveat
from stakes.io.counts import CountsInput, is_array, parse_counts
from stakes.io.outputs import check_outputs
from stakes.io.reading.axes import Axis, check_choice
from stakes.io.reading.options import ReadOptions


def compare(
    counts: Any,
    costs: CostTable,
    *,
    positive: object = None,
    counts_rows: Axis | None = None,
    prevalence: float | str | None = None,
    vary: str | Iterable[str] | None = None,
    volume: float | str | None = None,
    report: Path | Iterable[Path] | None = None,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Result:
    """Which of several policies is cheapest, from their confusion counts or their error rates.

    Args:
        counts: A file or frame of counts; a confusion matrix, as a file, a pandas crosstab, an array or a list of
            lists; `{model: Counts, matrix or file}`, with a list of `Counts` for a model at several thresholds; or a
            list of `pathlib.Path`s, or of texts such as `"A: tp=70 fn=30 fp=90 tn=810"`.
        costs: A `Costs`, with the same costs for every case.
        positive: The positive outcome of the costs, or the positive class of a matrix.
        counts_rows: `"decisions"` or `"outcomes"`: the rows of a matrix that does not say. Those of scikit-learn's
            `confusion_matrix` are outcomes. Classes without labels are 0, 1, ...
        prevalence: The share of positives at which to price rates, and to which to reweight counts.
        vary: A cost, a parameter or `"prevalence"`, for its break-even points; or two of them, for a map.
        volume: Project each policy to this many cases, with its fixed cost added once, and rank by that.
        report: Where to write the memo: `.html`, `.xlsx` or `.md`.
        sheet, range, encoding, separator, decimal: How to read a file, where it does not show that itself.

    >>> from stakes import Costs
    >>> costs = Costs.binary(fp=30, fn=120)
    >>> compare({"A": Counts(tp=70, fn=30, fp=90, tn=810)}, costs)["A"].total_cost
    Fraction(6300, 1)
    >>> compare({"A": [[810, 90], [30, 70]]}, costs, counts_rows="outcomes")["A"].total_cost
    Fraction(6300, 1)
    """
    costs, entries = require_costs(costs), _entries(counts)
    reports: list[Path] = several(report)
    files = [entry for _, entry in entries if isinstance(entry, str | PathLike)]
    check_outputs(reports, None, files)
    check_choice(counts_rows, Arg.COUNTS_ROWS)
    options = ReadOptions(sheet, encoding, separator, decimal, range=range)
    if options != ReadOptions() and all(isinstance(x, Counts) or is_array(x) for _, x in entries):
        raise StakesError(
            f"{Arg.SHEET}, {Arg.RANGE}, {Arg.ENCODING}, {Arg.SEPARATOR} and {Arg.DECIMAL} have no effect without a "
            "counts file."
        )
    named = [*costs.outcomes, *costs.actions, *([] if positive is None else [str(positive)])]
    found = sum((_read(*entry, options, counts_rows, named, len(entries) > 1) for entry in entries), CountsInput())
    if not found.policies:
        raise StakesError("There are no counts to compare.")
    if counts_rows and not found.takes_rows:
        raise StakesError(
            f"{Arg.COUNTS_ROWS} has no effect here: it is for a confusion matrix whose titles do not say."
        )
    chosen, notes = positive, list[Caveat]()
    if found.positives and len(costs.outcomes) == 2:
        from stakes.io.confusion import choose_positive

        chosen, notes = choose_positive(found.positives, positive, [each for _, each in found.policies])
    size = None if volume is None else positive_number(volume, Arg.VOLUME)
    share = None if prevalence is None else proportion(prevalence, Arg.PREVALENCE, ends=False)
    findings = compare_counts(found.policies, costs, chosen, several(vary), size, share)
    given = {"positive": positive, "counts_rows": counts_rows, "prevalence": prevalence, "vary": vary, "volume": volume}
    result = Result.of(
        findings,
        caveats=(*found.notes, *notes, *findings.caveats),
        sources=tuple(found.sources),
        reproduce=call_text("compare", counts, {**given, **vars(options)}),
    )
    for path in reports:
        result.report(path)
    return result


def _entries(counts: Any) -> list[tuple[str, object]]:
    """Each model's name, with its `Counts` or with what to read them from."""
    if isinstance(counts, Mapping):
        groups = {model: x if isinstance(x, list | tuple) and not is_array(x) else [x] for model, x in counts.items()}
        return [(str(model), _labelled(model, each)) for model, group in groups.items() for each in group]
    if isinstance(counts, list | tuple) and not is_array(counts):
        return [(_model_of(x), x) if isinstance(x, PathLike) else parse_counts(str(x)) for x in counts]
    return [(_model_of(counts), counts)]


def _labelled(model: object, entry: object) -> object:
    if isinstance(entry, Mapping):
        return counts_from(entry, quoted(model))
    is_table = is_array(entry) or hasattr(entry, "columns") or isinstance(entry, str | PathLike)
    if not isinstance(entry, Counts) and not is_table:
        raise StakesError(f"The counts of {quoted(model)} must be labelled, as in Counts(tp=, fn=, fp=, tn=).")
    return entry


def _model_of(source: object) -> str:
    if isinstance(source, str | PathLike) and fspath(source) != "-":
        return PurePath(source).stem
    return "model"


def _read(
    model: str, entry: object, options: ReadOptions, rows: Axis | None, classes: list[str], has_company: bool
) -> CountsInput:
    if isinstance(entry, Counts):
        return CountsInput([(model, entry)])
    from stakes.io.confusion import MatrixOptions, read_array
    from stakes.io.count_tables import read_counts

    wanted = MatrixOptions(rows, classes, has_company)
    return read_array(entry, wanted, model) if is_array(entry) else read_counts(entry, options, wanted, model)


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
