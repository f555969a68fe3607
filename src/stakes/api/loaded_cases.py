"""`LoadedCases` loads cases once and answers many questions about them. `stakes.evaluate` asks it one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from stakes.analysis.evaluation.open_cost import findings_at_each_value, open_costs, with_stand_ins
from stakes.analysis.evaluation.pipeline import Evaluation
from stakes.analysis.evaluation.preparation import match_outcomes
from stakes.analysis.problem.problem import Problem
from stakes.api.kept_rows import KeptRows, Load
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.planning.bands import advice_on_grades, map_of_ranges
from stakes.api.planning.conflicts import refuse_conflicts
from stakes.api.planning.layout import layout_of
from stakes.api.planning.maps import require_sound_maps
from stakes.api.planning.plan import Plan
from stakes.api.planning.problem import FewUnbought, MissingOutcomes, problem_of, request_of
from stakes.api.planning.selection import selection_from
from stakes.api.planning.unobserved import Unobserved, layout_of_all_cases, suggesting_unobserved
from stakes.api.planning.whole_groups import (
    ROWS_WORTH_COUNTING,
    groups_are_whole,
    is_negligible,
    layout_of_groups,
    picks_whole_groups,
)
from stakes.api.planning.without_costs import (
    STAND_IN_COSTS,
    refuse_what_needs_costs,
    refuse_what_needs_values,
    require_two_outcomes,
)
from stakes.api.policy import policy_of
from stakes.api.result import Result, result_of
from stakes.api.types import Rows
from stakes.backends.numpy.store import Store
from stakes.backends.progress import Listener, reporting_to
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import map_of, parse_maps
from stakes.core.labels import column_key
from stakes.core.policy import PolicySpec
from stakes.core.results import Findings
from stakes.io.cases.layout import Layout, Selection
from stakes.io.cases.predicted import Predicted
from stakes.io.reading.notation import NotANumber
from stakes.io.writing.outputs import Input, check_outputs, inputs_of
from stakes.render.details import check_names

if TYPE_CHECKING:
    from stakes.api.score_result import ScoreResult


class LoadedCases:
    """A context manager that evaluates cases, and reads them again only for a question that needs other rows.

    Other costs on the same columns, a capacity, floors, thresholds, `vary` and the like need no reading. Other
    columns, rows, folds or reading options do. The source must stay as it is meanwhile, so standard input serves only
    one reading. Ask one question at a time.

    Args:
        source: As the `cases` of `evaluate`.
        hashed: Whether to hash the files. Only a report shows the hashes.
        may_save: Whether a policy may be saved. Only then does it need a profile, which takes a pass.
        on_progress: Told of the work as it goes, in place of the terminal's bar. It may raise to stop a question.
    """

    def __init__(
        self, source: Rows, *, hashed: bool = True, may_save: bool = True, on_progress: Listener | None = None
    ) -> None:
        """Remember the source of the cases, which is not read until the first evaluation."""
        self._source, self._hashed, self._on_progress = source, hashed, on_progress
        self._may_save = may_save
        self._kept: dict[str, KeptRows] = {}
        self._labels: tuple[Load, Sequence[str]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Free all the rows that were kept."""
        while self._kept:
            self._kept.popitem()[1].close()

    def evaluate(self, costs: CostTable | None, options: EvaluateOptions) -> Result:
        """Run `stakes.evaluate` on these cases.

        The caller writes the output files, and records how to reproduce the run.
        """
        unstated = open_costs(costs, options.analysis.vary)
        plan = Plan.of(with_stand_ins(costs, unstated) if costs and unstated else costs, options)
        refuse_conflicts(plan)
        refuse_what_needs_values(unstated, plan)
        check_names(options.outputs.show)
        selection, outputs = selection_from(options, plan.positive), options.outputs
        inputs = self._inputs(costs, options)
        with reporting_to(self._on_progress):
            problem = self._problem(plan, selection)
            if unstated:
                return result_of(
                    findings_at_each_value(problem, request_of(plan, problem), unstated), inputs, outputs.show
                )
            splits_batches = self._splits_batches(plan, selection, problem)
            evaluation = Evaluation(problem, request_of(plan, problem, splits_batches=splits_batches))
            findings = replace(evaluation.findings(), actual=None if plan.has_events else plan.actual)
            specs = evaluation.specs(plan.actual, evaluation.deployable, with_profiles=self._may_save)
        if findings.gate and not findings.gate.passed and outputs.save is not None:
            findings = replace(findings, gate=replace(findings.gate, withholds_save=True))
        refusals: dict[str, str] = {}
        if selection.predicted:
            findings = _with_source_columns(findings, selection.predicted)
            refusals = _withheld_policies(specs, selection.predicted)
        if findings.described in specs and findings.described not in refusals:
            findings = replace(findings, described_spec=specs[findings.described])
        result = result_of(findings, inputs, outputs.show)
        policies = {name: policy_of(spec, result.inputs) for name, spec in specs.items() if name not in refusals}
        return replace(result, specs=policies, refusals=refusals)

    def describe(self, options: EvaluateOptions) -> "ScoreResult":
        """Run `stakes.evaluate` without costs on these cases. The caller writes the output files."""
        from stakes.analysis.evaluation.without_costs import describe_scores
        from stakes.api.score_result import score_result_of

        refuse_what_needs_costs(options)
        plan = Plan.of(STAND_IN_COSTS, options)
        refuse_conflicts(plan)
        selection, inputs = selection_from(options, plan.positive), self._inputs(None, options)
        with reporting_to(self._on_progress):
            problem = self._problem(plan, selection)
            request = request_of(plan, problem, splits_batches=self._splits_batches(plan, selection, problem))
            findings, spec = describe_scores(problem, request, plan.actual, with_profile=self._may_save)
        refusals = _withheld_policies({"": spec}, selection.predicted) if spec and selection.predicted else {}
        return score_result_of(findings, spec, refusals.get(""), inputs, options.outputs.show)

    def answer(self, costs: CostTable | None, options: EvaluateOptions) -> "Result | ScoreResult":
        """Run `evaluate` or, if there are no costs and no saved policy to bring some, `describe`."""
        is_without = costs is None and options.can_do_without_costs
        return self.describe(options) if is_without else self.evaluate(costs, options)

    def _inputs(self, costs: CostTable | None, options: EvaluateOptions) -> tuple[Input, ...]:
        """Return the files that the run reads. Raise if an output would replace one, or could not be written."""
        files = [self._source, options.judging.test, options.rows.outcomes, *options.contenders.policy]
        inputs = inputs_of([*files, *getattr(costs, "inputs", ())])
        check_outputs(options.outputs.report, options.outputs.save, inputs)
        return inputs

    def evaluation(self, costs: CostTable, options: EvaluateOptions) -> Evaluation:
        """Fit the rules and return the `Evaluation` itself, for a caller that wants only some of the findings."""
        plan = Plan.of(costs, options)
        refuse_conflicts(plan)
        problem = self._problem(plan, selection_from(options, plan.positive))
        return Evaluation(problem, request_of(plan, problem))

    def _problem(self, plan: Plan, selection: Selection) -> Problem:
        """Load or reuse the rows that the plan needs, check them, and return them with the costs as a `Problem`."""
        try:
            return self._problem_of_all_rows(plan, selection)
        except FewUnbought as few:
            return self._problem_of_all_rows(replace(plan, needed_by_all=few.columns), selection)

    def _problem_of_all_rows(self, plan: Plan, selection: Selection) -> Problem:
        """Return the problem, with any cases that lack a priced score, unless the plan needs that of them all."""
        costs, unobserved, stated_where = plan.costs, None, selection.where
        if plan.unobserved is not None:
            unobserved = self._unobserved(plan, selection)
            selection = unobserved.left_out_of(selection)
        labels_only = self._load_request(plan, Layout(plan.actual, {}), replace(selection, is_partial=True))
        if labels_only.piped_inputs > 1:
            raise StakesError("Standard input can be read only once. Save it as a file, and name that.")
        if plan.options.contenders.probabilities and costs.has_placeholder_outcomes:
            # The columns are named after the outcomes, so the labels of those must be read first.
            if labels_only.piped_inputs:
                raise StakesError(
                    f"From standard input, {Arg.PROBABILITIES} needs a costs file that names the outcomes."
                )
            labels = self._outcome_labels(labels_only)
            require_two_outcomes(plan, labels)
            costs, _ = match_outcomes(costs, labels, plan.positive, plan.actual)
        layout = layout_of(plan, costs, selection.predicted)
        turned = [selection.predicted.labels, selection.predicted.scores] if selection.predicted else []
        require_sound_maps(parse_maps(plan.options.reading.map), layout, stated_where, turned)
        with suggesting_unobserved(plan):
            plan, rows = self._rows_of_cases(plan, layout, selection)
        try:
            missing = MissingOutcomes()
            if (
                plan.saved.specs
                and not (unobserved or layout.events)
                and any(source.dropped for source in rows.cases().sources)
            ):
                missing = self._require_even_outcomes(plan, layout, selection)
            cases = unobserved.with_notes(rows.cases()) if unobserved else rows.cases()
            require_two_outcomes(plan, cases.labels["actual"])
            return problem_of(plan, costs, cases, layout, selection.predicted, unobserved, missing)
        finally:
            rows.release_readers()

    def _rows_of_cases(self, plan: Plan, layout: Layout, selection: Selection) -> tuple[Plan, KeptRows]:
        """Load or reuse the cases. Return them with the plan, which gains a map for each score that names ranges."""
        try:
            return plan, self._rows_for("cases", self._load_request(plan, layout, selection))
        except NotANumber as error:
            columns = (x for x in plan.options.contenders.single_scores if not map_of(x, plan.reading.map))
            labels = {column: self._labels_of_score(plan, column, selection) for column in columns}
            if not (maps := list(filter(None, (map_of_ranges(plan, *each) for each in labels.items())))):
                raise StakesError(error.template + advice_on_grades(labels)) from None
        plan = replace(plan, reading=plan.reading.with_maps(maps))
        return plan, self._rows_for("cases", self._load_request(plan, layout, selection))

    def _labels_of_score(self, plan: Plan, column: str, selection: Selection) -> Sequence[str]:
        """Return the distinct labels of a score's column. There are none if they are many, or cannot be read."""
        load = self._load_request(plan, Layout(None, {}, labelled=column), replace(selection, is_partial=True))
        with suppress(StakesError), Store() as scratch:
            return () if load.piped_inputs else load.read_into(scratch).labels["labelled"]
        return ()

    def _require_even_outcomes(self, plan: Plan, layout: Layout, selection: Selection) -> MissingOutcomes:
        """Read the cases again with those that lack an outcome, and raise if a saved policy's action is why they do.

        Standard input cannot be read again, so it is refused unless the user vouches for the outcomes.
        """
        from stakes.api.planning.missing_outcomes import require_even_outcomes

        if column_key(plan.actual) in map(column_key, plan.options.checks.trust):
            return MissingOutcomes()
        # A case without its outcome may well lack a column of the costs, or a weight, too.
        pending = [plan.actual, *plan.awaited]
        pending += [*(name for name, asker in layout.numbers.items() if asker in ("the costs", Arg.WEIGHT))]
        with_gaps = replace(layout, pending=pending, weight=None, checks=(), cross_validate=False, arrays={})
        load = self._load_request(plan, with_gaps, replace(selection, is_partial=True))
        if load.piped_inputs:
            raise StakesError(
                f"Rows of standard input were dropped, and it cannot be read again to see whether only some actions "
                "have outcomes. Save it as a file or, if the gaps are at random, give "
                f"{Arg.TRUST.given(quoted(plan.actual))}."
            )
        with Store() as scratch:
            return require_even_outcomes(plan, load.read_into(scratch))

    def _splits_batches(self, plan: Plan, selection: Selection, problem: Problem) -> bool:
        """Return whether a filter or a missing value may have left out cases that share a limit with kept ones.

        It is False if every limit is a share, or if hardly any cases were left out but for whole groups of `per`, such
        as days. To tell, it may read the source again.
        """
        sources = problem.cases.sources
        # All that were left out may be of the judged part, as when the last outcomes have yet to come.
        judged_share = float(problem.totals.counts(problem.splits.judged).sum() / problem.totals.cases.sum())
        dropped, kept_rows = sum(x.dropped for x in sources), sum(x.rows or 0 for x in sources)
        if not selection.where and is_negligible(dropped, kept_rows * judged_share):
            return False
        if all(limit.is_share for limit in problem.constraints.limits):
            return False
        if plan.per is None:
            return not problem.volume
        if selection.where and not dropped and picks_whole_groups(selection.where, plan.per):
            return False
        load = self._load_request(
            plan, layout_of_groups(plan), replace(selection, where=None, predicted=None, is_partial=True)
        )
        if problem.table.rows > ROWS_WORTH_COUNTING or load.piped_inputs:
            return True
        try:
            rows = self._rows_for("groups", load)
        except StakesError:  # The rows that were left out need not be fit to read.
            return True
        rows.release_readers()
        kept = self._kept["everyone"].cases() if problem.unseen else problem.cases
        return not groups_are_whole(kept, rows.cases(), plan, judged_share)

    def _unobserved(self, plan: Plan, selection: Selection) -> Unobserved:
        """Read all the cases, and find those that have no outcome because of the action that today's policy gave them.

        A declined loan is one. Raise for standard input, which cannot be read twice.
        """
        load = self._load_request(plan, layout_of_all_cases(plan), replace(selection, predicted=None, is_partial=True))
        if load.piped_inputs:
            raise StakesError(f"{Arg.UNOBSERVED} reads the cases twice, so it needs a file and not standard input.")
        rows = self._rows_for("everyone", load)
        rows.release_readers()
        return Unobserved.among(rows.cases(), plan)

    def _load_request(self, plan: Plan, layout: Layout, selection: Selection) -> Load:
        """Return the request to load these columns and rows, from the source and any test cases.

        It reads nothing yet.
        """
        judging = plan.options.judging
        test = self._source if judging.has_test and judging.test is None else judging.test
        return Load(self._source, test, layout, plan.reading, selection)

    def _outcome_labels(self, load: Load) -> Sequence[str]:
        """Return the distinct labels of the outcome column, reading them only if the rows differ from last time."""
        if self._labels is None or not self._labels[0].has_same_rows(load):
            with Store() as scratch:
                self._labels = load, load.read_into(scratch).labels["actual"]
        return self._labels[1]

    def _rows_for(self, purpose: str, load: Load) -> KeptRows:
        """Return the rows for `load`, reusing those kept for this `purpose` if possible, and otherwise replacing them.

        The purposes are "cases", "groups" (to count the groups of `per`) and "everyone" (with unobserved cases too).
        """
        old = self._kept.get(purpose)
        if old is not None and old.can_be_reused_for(load):
            return old
        # If this fails, as for a mistyped column, the old rows stay.
        self._kept[purpose] = KeptRows(load, hashed=self._hashed and purpose == "cases")
        if old is not None:
            old.close()
        return self._kept[purpose]


def _withheld_policies(specs: Mapping[str, PolicySpec], predicted: Predicted) -> dict[str, str]:
    """Return, by policy name, why each policy on the score that `predicted` converts cannot be saved or used.

    That score is the probability of the predicted class, and was converted to that of the positive class. A saved
    policy cannot do so, and would be applied to the raw score.
    """
    why = (
        f"reads {predicted.name}, which {Arg.PREDICTED} worked out from {quoted(predicted.score)} and "
        f"{quoted(predicted.column)}, so it cannot be saved or decide new cases. Have the model write the "
        "probability of the positive class, and evaluate that column."
    )
    return {name: why for name, spec in specs.items() if spec.model == predicted.score}


def _with_source_columns(findings: Findings, predicted: Predicted) -> Findings:
    """Return the findings with each policy's list of the columns that it `reads` naming those of the file.

    The probability of the positive class, which `predicted` worked out, is replaced by the score and predicted class
    that it came from.
    """
    sources = {predicted.name: (predicted.score, predicted.column)}
    policies = (
        replace(each, reads=tuple(dict.fromkeys(x for name in each.reads for x in sources.get(name, (name,)))))
        for each in findings.policies
    )
    return replace(findings, policies=tuple(policies))
