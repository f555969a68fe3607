"""`compare` and `rule` are the two jobs that need no cases: one takes confusion counts, and the other only costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import PurePath
from typing import Any

from stakes.analysis.costing.bayes_rule import rule_from_costs
from stakes.api.arguments import as_list, python_call_text
from stakes.api.costs import require_costs
from stakes.api.floats import float_fields
from stakes.api.options.common import Reading
from stakes.api.options.declaration import documenting_options
from stakes.api.options.others import MatrixLayout
from stakes.api.result import Result, RuleResult, result_of
from stakes.api.study.provenance import recorded, study_of_call
from stakes.api.types import DecimalMark, Frame, Label, Names, Path, Quantity, Renames, Values
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.counts import CELLS, RATES, Counts, counts_from
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import positive_number, proportion
from stakes.core.renaming import Renaming
from stakes.core.results import Caveat
from stakes.io.reading.options import ReadOptions
from stakes.io.tables.axes import Axis, check_choice
from stakes.io.tables.given_counts import (
    CountsInput,
    for_later_files,
    is_array,
    is_document,
    parse_counts,
    refuse_renaming,
)
from stakes.io.writing.outputs import check_outputs
from stakes.render.details import check_names

# `Values` stands for a confusion matrix, as an array or a list of lists, and a mapping for the keywords of `Counts`.
ModelCounts = Counts | Mapping[str, object] | Path | Frame | Values


@documenting_options(MatrixLayout, Reading)
def compare(
    counts: Mapping[str, ModelCounts | Sequence[ModelCounts]] | Sequence[Path] | Path | Frame | Values,
    costs: CostTable,
    *,
    positive: Label | None = None,
    counts_rows: Axis | None = None,
    prevalence: Quantity | None = None,
    vary: Names | None = None,
    volume: Quantity | None = None,
    show: Names | None = None,
    report: Path | Iterable[Path] | None = None,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    rename: Renames | None = None,
) -> Result:
    """Find which of several policies is cheapest, from their confusion counts or their error rates.

    Args:
        counts: A file or frame of counts; a confusion matrix, as a file, a pandas crosstab, an array or a list of
            lists; `{model: Counts, matrix or file}`, with a list of `Counts` for a model at several thresholds; or a
            list of `pathlib.Path`s, or of texts such as `"A: tp=70 fn=30 fp=90 tn=810"`. scikit-learn's
            `classification_report(..., output_dict=True)` may stand for a matrix of two classes.
        costs: A `Costs`, with the same costs for every case.
        positive: The positive outcome of the costs, or the positive class of a matrix.
        prevalence: The share of positives at which to price rates, and to which to reweight counts.
        vary: A cost, a parameter or `"prevalence"`, for its break-even points; or two of them, for a map.
        volume: Project each policy to this many cases, with its fixed cost added once, and rank by that.
        show: The sections to print after the answer, or `"all"`. The answer's last line names them.
        report: Where to write the memo: `.html`, `.xlsx` or `.md`.

    Returns:
        A `Result`. Print it, or index it by a policy's name.

    >>> from stakes import Costs
    >>> costs = Costs.binary(fp=30, fn=120)
    >>> compare({"A": Counts(tp=70, fn=30, fp=90, tn=810)}, costs)["A"].total_cost
    6300.0
    >>> compare({"A": [[810, 90], [30, 70]]}, costs, counts_rows="outcomes")["A"].total_cost
    6300.0
    """
    from stakes.analysis.evaluation.from_counts import compare_counts

    costs, entries = require_costs(costs), _entries(counts)
    reports: list[Path] = as_list(report)
    files = [entry for _, entry in entries if isinstance(entry, str | PathLike)]
    check_outputs(reports, None, files)
    check_names(as_list(show))
    check_choice(counts_rows, Arg.COUNTS_ROWS)
    options = ReadOptions(sheet, encoding, separator, decimal, range=range, rename=Renaming.of(rename))
    tables = [index for index, (_, x) in enumerate(entries) if not isinstance(x, Counts) and not is_array(x)]
    if not tables:
        refuse_renaming(options, "the input")
    if not tables and options != ReadOptions():
        raise StakesError(
            f"{Arg.SHEET}, {Arg.RANGE}, {Arg.ENCODING}, {Arg.SEPARATOR} and {Arg.DECIMAL} have no effect without a "
            "counts file."
        )
    named = [*costs.outcomes, *costs.actions, *([] if positive is None else [str(positive)])]
    read = CountsInput()
    for index, entry in enumerate(entries):
        own = options if index in tables[:1] else for_later_files(options)
        read += _read_entry(*entry, own, counts_rows, named, len(entries) > 1)
    if not read.policies:
        raise StakesError("There are no counts to compare.")
    if counts_rows and not read.takes_rows:
        raise StakesError(
            f"{Arg.COUNTS_ROWS} has no effect here: it is for a confusion matrix whose titles do not say."
        )
    chosen: object = positive
    notes = list[Caveat]()
    if read.positives and len(costs.outcomes) == 2:
        from stakes.io.tables.count_matrices import choose_positive

        chosen, notes = choose_positive(read.positives, positive, [each for _, each in read.policies])
    size = None if volume is None else positive_number(volume, Arg.VOLUME)
    share = None if prevalence is None else proportion(prevalence, Arg.PREVALENCE, ends=False)
    findings = compare_counts(read.policies, costs, chosen, as_list(vary), size, share)
    given = {"positive": positive, "counts_rows": counts_rows, "prevalence": prevalence, "vary": vary, "volume": volume}
    given |= {name: value for name, value in vars(options).items() if name in Reading.declared()}
    given |= {"rename": rename, "map": None}
    findings = replace(
        findings,
        caveats=(*read.notes, *notes, *findings.caveats),
        sources=tuple(read.sources),
    )
    call = python_call_text("compare", {"counts": counts, "costs": costs}, given)
    are_typed = isinstance(counts, list | tuple) and all(isinstance(each, str) for each in counts)
    study = study_of_call("compare", {**given, "counts" if are_typed else "cases": counts}, costs)
    result = recorded(result_of(findings, show=as_list(show)), call, study)
    for path in reports:
        result.report(path)
    return result


def _entries(counts: object) -> list[tuple[str, object]]:
    """Turn any form of `compare`'s `counts` into pairs of a model's name and its `Counts`, matrix, frame or file."""
    if is_document(counts):
        return [(_model_name(counts), counts)]
    if isinstance(counts, Mapping):
        groups = {model: x if isinstance(x, list | tuple) and not is_array(x) else [x] for model, x in counts.items()}
        return [(str(model), _checked_entry(model, each)) for model, group in groups.items() for each in group]
    if isinstance(counts, list | tuple) and not is_array(counts):
        return [(_model_name(x), x) if isinstance(x, PathLike) else parse_counts(str(x)) for x in counts]
    return [(_model_name(counts), counts)]


def _checked_entry(model: object, entry: object) -> object:
    """Return what was given as one model's confusion counts, with a mapping such as {"tp": 70, ...} made into `Counts`.

    A matrix, report, frame or path is returned as it is. Raise for anything else, such as bare numbers, whose order is
    unknown.
    """
    if isinstance(entry, Mapping) and (not is_document(entry) or entry.keys() & {*CELLS, *RATES}):
        return counts_from(entry, quoted(model))
    is_table = is_array(entry) or hasattr(entry, "columns") or isinstance(entry, str | PathLike | Mapping)
    if not isinstance(entry, Counts) and not is_table:
        raise StakesError(f"The counts of {quoted(model)} must be labelled, as in Counts(tp=, fn=, fp=, tn=).")
    return entry


def _model_name(source: object) -> str:
    """Return the model's name for a source of counts: the file's stem, or "model" if it is no file."""
    if isinstance(source, str | PathLike) and fspath(source) != "-":
        return PurePath(source).stem
    return "model"


def _read_entry(
    model: str, entry: object, options: ReadOptions, rows: Axis | None, classes: list[str], is_one_of_several: bool
) -> CountsInput:
    """Read one model's `Counts`, matrix, frame or file of counts.

    `rows` says what a matrix's rows are, `classes` are the labels that the user has named, and `is_one_of_several`
    is whether other entries are being read too.
    """
    if isinstance(entry, Counts):
        return CountsInput([(model, entry)])
    from stakes.io.tables.count_matrices import MatrixOptions, read_array
    from stakes.io.tables.count_tables import read_counts

    wanted = MatrixOptions(rows, classes, is_one_of_several)
    return read_array(entry, wanted, model) if is_array(entry) else read_counts(entry, options, wanted, model)


def rule(
    costs: CostTable, *, positive: Label | None = None, probability: Quantity | Mapping[Any, Quantity] | None = None
) -> RuleResult:
    """Find the probability from which each action is cheapest, given only the costs.

    Args:
        costs: A `Costs`, with the same costs for every case.
        positive: The outcome of a table of costs that the probability is of. `Costs.binary` needs none.
        probability: Also price one case, from its probability of the positive outcome or `{outcome: probability}`.

    Returns:
        A `RuleResult`, with the `threshold` or the `bands`.

    >>> from stakes import Costs
    >>> rule(Costs.binary(fp=30, fn=120)).threshold
    0.2
    """
    findings = rule_from_costs(require_costs(costs), positive, probability)
    return RuleResult(**float_fields(findings), exact=findings)


def probability_from_texts(texts: Sequence[str]) -> str | dict[str, str] | None:
    """Return the `probability` of `rule` from the command's form: one P, or OUTCOME=P for each outcome."""
    named = {label: value for label, _, value in (text.rpartition("=") for text in texts)}
    if len(named) < len(texts):
        raise StakesError(f"{Arg.PROBABILITY} prices one case: give it once, or once for each outcome as OUTCOME=P.")
    return named[""] if set(named) == {""} else named or None
