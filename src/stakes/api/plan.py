"""The arguments of `evaluate`, checked and turned into what to load and the problem to solve."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace
from typing import Any

from stakes.analysis.checks.predicted_class import require_positive_scores
from stakes.analysis.evaluation.preparation import align, given_rule, settle, with_absent_outcome
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.calibration.calibration import METHODS
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Splits
from stakes.api.arguments import require_costs, several
from stakes.api.saved import SavedPolicies
from stakes.api.selection import selection_conflicts, selection_from
from stakes.backends.numpy.store import Store
from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.capacity import parse_capacity
from stakes.core.costs import CostTable, two_shares
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import column_key, find_label, name_key
from stakes.core.numbers import exact, positive_number, proportion
from stakes.core.rules import Score
from stakes.io import checks
from stakes.io.cases import Cases, Check, Layout, Selection
from stakes.io.loading import is_spark, load_cases
from stakes.io.reading.options import ReadOptions

_REPEATED = (
    "score",
    "lower_is_positive",
    "probabilities",
    "decision",
    "policy",
    "threshold",
    "known_after",
    "trust",
    "vary",
)
_COLUMNS = ("actual", "split", "weight", "frequency", "cluster", "per", "by", "on", "predicted")


class Plan:
    def __init__(self, costs: CostTable | None, arguments: Mapping[str, Any], *, hashed: bool) -> None:
        self.hashed = hashed
        self.given = given = SimpleNamespace(**{**arguments, **{name: several(arguments[name]) for name in _REPEATED}})
        names = [arguments[name] for name in _COLUMNS] + given.score + given.lower_is_positive + given.decision
        if odd := [name for name in names if name is not None and not isinstance(name, str)]:
            raise StakesError(
                f"Columns are given by name, not as {quoted(odd[0])}. Put arrays in a dictionary or frame."
            )
        self.saved = SavedPolicies(given.policy)
        self.costs = self.saved.costs(None if costs is None else require_costs(costs))
        self.actual, self.positive = self.saved.outcome(given.actual, given.positive)
        self.inherited = self.saved.capacity() if given.capacity is None else None
        floors = {name: arguments[f"min_{name}"] for name in ("sensitivity", "specificity", "precision")}
        self.floors = {
            name: proportion(x, Arg[f"MIN_{name.upper()}"], ends=True) for name, x in floors.items() if x is not None
        }
        self.prevalence, self.scored_at = (
            None if value is None else proportion(value, option, ends=False)
            for value, option in ((given.prevalence, Arg.PREVALENCE), (given.scored_at, Arg.SCORED_AT))
        )
        self.volume = None if given.volume is None else positive_number(given.volume, Arg.VOLUME)
        self.thresholds = [float(exact(each, Arg.THRESHOLD)) for each in given.threshold]
        self.options = ReadOptions(
            sheet=given.sheet,
            encoding=given.encoding,
            separator=given.separator,
            decimal=given.decimal,
            date_order=given.date_order,
            drop_missing=given.drop_missing,
            range=given.range,
        )
        # Another part of the same workbook judges the rules as another file would.
        self.has_test = any(each is not None for each in (given.test, given.test_sheet, given.test_range))
        for wrong, message in chain(self._conflicts(), selection_conflicts(given, self.actual, self.costs)):
            if wrong:
                raise StakesError(message)
        self.selection = selection_from(given, self.positive)

    def _conflicts(self) -> Iterator[tuple[object, str]]:
        given, costs = self.given, self.costs
        scores = given.score + given.lower_is_positive
        yield (
            not (scores or given.probabilities or given.decision or given.policy),
            f"There is nothing to evaluate. Name a {Arg.SCORE}, {Arg.PROBABILITIES}, {Arg.DECISION} or {Arg.POLICY}.",
        )
        yield (
            (given.split is not None) + self.has_test + bool(given.in_sample) > 1,
            f"Give only one of {Arg.SPLIT}, {Arg.TEST} (or {Arg.TEST_SHEET}, {Arg.TEST_RANGE}) and {Arg.IN_SAMPLE}: "
            "each says which rows judge the rules.",
        )
        for_two = {Arg.THRESHOLD: self.thresholds, **{Arg[f"MIN_{name.upper()}"]: True for name in self.floors}}
        for option, used in {**for_two, Arg.CALIBRATE: given.calibrate, Arg.SCORED_AT: self.scored_at}.items():
            yield used and not (scores or given.probabilities), f"{option} has no effect without a {Arg.SCORE}."
        for option, used in {
            **for_two,
            Arg.SCORE: scores,
            Arg.PREVALENCE: self.prevalence,
            Arg.SCORED_AT: self.scored_at,
        }.items():
            yield (
                used and len(costs.outcomes) > 2,
                f"{option} is about the positive one of two outcomes, but the costs have {listing(costs.outcomes)}. "
                f"With more, give a column for each with {Arg.PROBABILITIES}.",
            )
        for template in given.probabilities:
            yield (
                str(template).count("{}") != 1,
                f"{Arg.PROBABILITIES.given(quoted(template))} needs one {{}} for the outcome.",
            )
        for name in given.known_after:
            yield (
                name not in costs.columns,
                f"{Arg.KNOWN_AFTER.given(quoted(name))} has no effect: no cost reads that column.",
            )
        for name in given.trust:
            yield (
                column_key(name) not in map(column_key, self._doubtable()),
                f"{Arg.TRUST.given(quoted(name))} has no effect: it takes a score, a decision column, a column of the "
                f"costs, that of {Arg.PER} or, with {Arg.POLICY}, the outcome.",
            )
            yield name in given.known_after, f"{quoted(name)} cannot be both {Arg.KNOWN_AFTER} and {Arg.TRUST}."
        for name in scores:
            yield name_key(name) == name_key(self.actual), f"{quoted(name)} cannot be both the outcome and a score."
        yield len(set(given.score)) < len(given.score), f"{Arg.SCORE} names the same column twice."
        yield given.calibrate not in (None, *METHODS), f"{Arg.CALIBRATE} takes one of {listing(METHODS)}."
        for option, used in {Arg.PER: given.per, Arg.OVERTIME: given.overtime}.items():
            yield used is not None and given.capacity is None, f"{option} has no meaning without {Arg.CAPACITY}."
        yield given.retune and not given.vary, f"{Arg.RETUNE} has no effect without {Arg.VARY}."
        yield costs.arrays and self.has_test, f"With {Arg.TEST}, per-case costs must be columns, not arrays."
        yield type(given.seed) is not int or given.seed < 0, f"{Arg.SEED} must be a whole number, 0 or more."
        limits.check_limit(len({*scores, *given.probabilities, *given.decision}), limits.MODELS, "models")
        limits.check_limit(len(self.thresholds) + len(given.policy), limits.POLICIES, "policies")

    def _doubtable(self) -> list[str]:
        """The columns that a check on the input may question."""
        given = self.given
        per = self.inherited.per if self.inherited else given.per
        scores = [*given.score, *given.lower_is_positive, *self.saved.columns]
        outcome = [self.actual] if self.saved.specs else []
        return [*scores, *given.decision, *self.costs.columns, *several(per), *outcome]

    def problem(self, store: Store, source: Any) -> Problem:
        given, costs = self.given, self.costs
        piped = [each for each in (source, self._test(source), given.outcomes) if isinstance(each, str) and each == "-"]
        if len(piped) > 1:
            raise StakesError("Standard input can be read only once. Save it as a file, and name that.")
        if given.probabilities and costs.generic:
            # The names of the columns wait for the labels of the outcomes.
            if piped:
                raise StakesError(
                    f"From standard input, {Arg.PROBABILITIES} needs a costs file that names the outcomes."
                )
            with Store() as labels_only:
                labels = self._outcome_labels(labels_only, source)
            costs, _ = align(costs, labels, self.positive, self.actual)
        splits = self._design()
        layout = self._layout(costs, splits)
        cases = self._load(store, source, layout, self.selection, hashed=self.hashed)
        fits_rules = bool(given.score or given.lower_is_positive or given.probabilities)
        labels = (
            cases.labels["actual"] if fits_rules else with_absent_outcome(cases.labels["actual"], costs, self.positive)
        )
        costs, positive = align(costs, labels, self.positive, self.actual)
        cases = self._described(cases, layout, costs)
        problem = Problem(
            replace(cases, lookalikes=None),  # That would keep the readers, and all that they hold, for the whole run.
            # The values are among the cases now. Results and policies keep the costs, and must hold no row.
            replace(costs, arrays=dict.fromkeys(costs.arrays, ())),
            positive,
            splits,
            self._models(costs, positive),
            weight_column=given.weight,
            frequency_column=given.frequency,
            shares=None if self.prevalence is None else two_shares(self.prevalence, positive),
            scored_at=self.scored_at,
            floors=self.floors,
            calibrate=given.calibrate,
            known_after=given.known_after,
            trusted=frozenset(map(column_key, given.trust)),
            outcomes_complete=column_key(self.actual) in map(column_key, given.trust),
            volume=self.volume,
            seed=given.seed,
        )
        if given.predicted is None and cases.lookalikes:
            asked = [column.name for column in layout.coded().values()]
            require_positive_scores(problem, cases.lookalikes, self._rising_scores(problem), asked)
        problem = settle(problem)
        if self.scored_at and not any(problem.totals.are_probabilities(model.scores) for model in problem.models):
            raise StakesError(f"{Arg.SCORED_AT} has no effect: no score is a probability.")
        flag = problem.sides.order[-1] if problem.sides and len(costs.actions) == 2 else None
        capacity = parse_capacity(given.capacity, given.per, given.overtime, costs.actions, flag) or self.inherited
        return replace(problem, capacity=capacity) if capacity else problem

    def request(self, problem: Problem) -> Request:
        given = self.given
        return Request(
            thresholds=self.thresholds,
            given=[given_rule(problem, column) for column in given.decision],
            saved=self.saved.labelled,
            current=given.current,
            vary=given.vary,
            retune=given.retune,
            by=given.by,
            in_sample=given.in_sample,
            rows_chosen=given.where is not None,
        )

    def _design(self) -> Splits:
        if self.given.split is not None or self.has_test:
            return Splits.held_out(own_batch=self.has_test)
        return Splits.in_sample(1) if self.given.in_sample else Splits.cross_validated()

    def _class_columns(self, costs: CostTable) -> dict[str, list[str]]:
        return {each: [each.replace("{}", outcome) for outcome in costs.outcomes] for each in self.given.probabilities}

    def _rising_scores(self, problem: Problem) -> list[str]:
        scores = (model.scores[0] for model in problem.models if model.name in self.given.score)
        return [score.column for score in scores if score.column in self.given.score and not score.lower_is_positive]

    def _models(self, costs: CostTable, positive: int | None) -> list[Model]:
        if predicted := self.selection.predicted:
            return [Model(predicted.score, (Score(predicted.name),))]
        downward = [name_key(name) for name in self.given.lower_is_positive]
        columns = {name_key(name): name for name in [*self.given.score, *self.given.lower_is_positive][::-1]}
        order = dict.fromkeys([*map(name_key, self.given.score), *downward])
        models = [Model(columns[key], (Score(columns[key], key in downward),)) for key in order]
        for template, names in self._class_columns(costs).items():
            name = template.replace("{}", "").strip(" _.-[]()") or "model"
            models.append(Model(name, tuple(map(Score, names if positive is None else [names[positive]]))))
        return models

    def _layout(self, costs: CostTable, splits: Splits) -> Layout:
        given, classes = self.given, self._class_columns(costs)
        predicted = self.selection.predicted
        asked = {
            Arg.SCORE: [predicted.name] if predicted else [*given.score, *given.lower_is_positive],
            Arg.PROBABILITIES: [name for names in classes.values() for name in names],
            Arg.POLICY: self.saved.columns,
            "the costs": costs.columns,
            Arg.WEIGHT: several(given.weight),
            Arg.FREQUENCY: several(given.frequency),
        }
        numbers: dict[str, str] = {}
        for option, names in asked.items():
            numbers |= {name: option for name in names if name not in numbers}
        required: list[Check] = [
            *checks.of_sizes(given.weight, given.frequency),
            *checks.of_costs(costs),
            *([checks.of_predicted(predicted)] if predicted else ()),
            *(check for names in classes.values() for check in checks.of_probabilities(names)),
            *(check for _, spec in self.saved.labelled for check in checks.of_policy(spec)),
        ]
        return Layout(
            actual=self.actual,
            numbers=numbers,
            arrays=costs.arrays,
            decisions=given.decision,
            split=given.split,
            weight=given.weight,
            frequency=given.frequency,
            cluster=given.cluster,
            per=self.inherited.per if self.inherited else given.per,
            by=given.by,
            checks=required,
            cross_validate=splits.basis == "cross-validated",
            seed=given.seed,
            train=None if given.train is None else str(given.train),
        )

    def _test(self, source: Any) -> Any:
        return source if self.has_test and self.given.test is None else self.given.test

    def _outcome_labels(self, store: Store, source: Any) -> Sequence[str]:
        """From a reading of that column alone."""
        layout, selection = Layout(self.actual, {}), replace(self.selection, is_partial=True)
        return self._load(store, source, layout, selection, hashed=False).labels["actual"]

    def _load(self, store: Store, source: Any, layout: Layout, selection: Selection, *, hashed: bool) -> Cases:
        if is_spark(source):
            from stakes.io.spark.preparing import load_prepared_cases

            return load_prepared_cases(store, source, self._test(source), layout, self.options, selection)
        return load_cases(store, source, self._test(source), layout, self.options, selection, hashed=hashed)

    def _described(self, cases: Cases, layout: Layout, costs: CostTable) -> Cases:
        """With the mark of the tuning rows, and what the score of `--predicted` stands for."""
        if layout.split is not None:
            cases = replace(cases, train=cases.labels["split"][layout.train_code(cases.labels["split"])])
        if (predicted := self.selection.predicted) is None:
            return cases
        if strays := [label for label in cases.labels["predicted"] if find_label(label, costs.outcomes) is None]:
            raise StakesError(
                f"{Arg.PREDICTED.given(quoted(predicted.column))} holds {listing(strays)}, but the outcomes are "
                f"{listing(costs.outcomes)}. Replace each label there by the outcome that it stands for."
            )
        return replace(cases, notes=[*cases.notes, predicted.note])
