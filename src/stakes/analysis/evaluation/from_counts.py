"""Runs `compare`: finds the cheapest of several policies from their confusion counts or published rates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import product

from stakes.analysis.costing import pricing
from stakes.analysis.costing.bayes_rule import cost_caveats, find_positive
from stakes.analysis.costing.class_labels import outcome_names, place_in_costs, place_in_shorthand
from stakes.analysis.costing.confusion import CountTable, count_table_from, cut_in_name, threshold_of
from stakes.analysis.costing.ranking import recommend
from stakes.analysis.costing.repricing import PREVALENCE, FixedPolicy, Repricer
from stakes.analysis.evaluation.explanation import diagnose, favoured_by
from stakes.analysis.inference.rates import with_intervals_of_counts
from stakes.analysis.sensitivity.what_if import with_what_if
from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, Sides, two_shares
from stakes.core.counts import CELLS, Counts, sensitivity_of
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import Number, exact, figure, known_sum, percent, plain, ratio
from stakes.core.results import Caveat, Findings, PolicyResult
from stakes.core.words import series

# A caveat lists at most this many policies by name.
_MOST_NAMED = 4


def compare_counts(
    stated: Sequence[tuple[str, Counts]],
    costs: CostTable,
    positive: object,
    vary: Sequence[str],
    volume: Fraction | None,
    prevalence: Fraction | None = None,
) -> Findings:
    """Price each policy's counts beside the "always" baselines, and return the findings, with the cheapest recommended.

    Args:
        stated: Each policy's model name and counts.
        costs: The costs. A parameter in `vary` may lack a value.
        positive: The label of the positive outcome, if the user named one.
        vary: The costs or parameters for which to find break-even points or a map of winners.
        volume: The number of cases to project costs to.
        prevalence: The share of positives to reweight the counts to.
    """
    limits.check_limit(len(stated), limits.COUNTED_POLICIES, "policies")
    # A name that is varied needs no value. Until it has one, costs are worked out with a stand-in and then hidden.
    unstated = [name for name in vary if name != PREVALENCE and _lacks_value(costs, name)]
    costs = costs.with_values(dict.fromkeys(unstated))
    labelled = {i: (model, counts.cells) for i, (model, counts) in enumerate(stated) if counts.cells is not None}
    placements = {}
    if costs.shorthand and labelled:
        placements = {i: place_in_shorthand(model, cells, costs, positive) for i, (model, cells) in labelled.items()}
        costs, positive = replace(costs, outcomes=outcome_names(list(placements.values())) or costs.outcomes), None
    working = costs.with_values(dict.fromkeys(unstated, Fraction(1)))
    outcome = find_positive(costs, positive, required=False)
    matrix = working.matrix()
    if unstated and not costs.shorthand:
        matrix = _matrix_for_ordering(costs, unstated)
    sides = None if outcome is None else costs.sides(outcome, matrix)
    if not costs.shorthand:
        placements = {i: place_in_costs(model, cells, costs, sides, matrix) for i, (model, cells) in labelled.items()}
    observed = [
        count_table_from(*policy, costs, sides, placements.get(i), prevalence) for i, policy in enumerate(stated)
    ]
    tables = list(observed) if prevalence is None else _reweighted(observed, costs, sides, prevalence)
    same = _may_be_same_cases(observed)
    _require_needed_counts(tables, working, sides, volume, same)
    batch = max(tables, key=lambda table: (sum(size is not None for size in table.sizes), table.cases or 0))
    tables += [batch.always(costs, action) for action in range(len(costs.actions))]
    if repeated := [name for name, times in Counter(table.name for table in tables).items() if times > 1]:
        raise StakesError(f"More than one policy is called {listing(repeated)}. Give each its own name or threshold.")

    fixed, caveats = pricing.fixed_costs(costs, list(dict.fromkeys(model for model, _ in stated)))
    pricer = _Pricer(working, sides, volume, fixed)
    policies = [pricer.with_savings(table) for table in tables]
    ranked_by = "projected_cost" if volume else "total_cost" if same and not batch.are_shares else "cost_per_case"
    entries = {
        policy.name: FixedPolicy.ranked_by(
            ranked_by,
            table.sums,
            cases=table.cases,
            volume=volume,
            fixed_cost=policy.fixed_cost,
            baseline=not table.model,
        )
        for table, policy in zip(tables, policies, strict=True)
    }
    if unstated:
        policies = [pricing.unpriced(policy, costs, unstated) for policy in policies]
    choice = recommend(policies, ranked_by)
    findings = Findings(
        command="compare",
        costs=costs,
        positive=None if outcome is None else costs.outcomes[outcome],
        flag=costs.actions[sides.order[-1]] if sides else None,
        basis="given",
        policies=tuple(policies),
        best=choice.best,
        recommended=choice.recommended,
        reference=choice.reference,
        ranked_by=ranked_by,
        favoured_by=favoured_by(policies, ranked_by),
        caveats=(
            *caveats,
            *(Caveat("classes", note) for note in dict.fromkeys(x.note for x in placements.values()) if note),
            *_prevalence_caveats(observed, sides, prevalence),
            *_case_caveats(observed, same, batch),
            *_threshold_caveats(policies, ranked_by),
            *([] if unstated else _rounding_caveats(tables, policies, pricer.matrix, choice.recommended)),
            *([] if unstated else cost_caveats(costs, sides)),
        ),
        diagnosis=tuple(diagnose(costs, sides, policies, ranked_by)),
        volume=volume,
        prevalence=prevalence,
        sums={
            table.name: tuple(tuple((None if x is None else float(x),) for x in row) for row in table.counts)
            for table in tables
        },
    )
    return with_what_if(findings, Repricer(costs, sides, [()], entries), vary)


def _reweighted(
    tables: Sequence[CountTable], costs: CostTable, sides: Sides | None, prevalence: Fraction
) -> list[CountTable]:
    """Return the tables reweighted to this share of positives. Raise unless one of just two outcomes is positive."""
    if len(costs.outcomes) > 2:
        raise StakesError(f"{Arg.PREVALENCE} is for two outcomes, but the costs have {listing(costs.outcomes)}.")
    if sides is None:
        raise StakesError(
            f"{Arg.PREVALENCE} is the share of the outcome that {Arg.POSITIVE} names: {listing(costs.outcomes)}."
        )
    return [table.reweighted(two_shares(prevalence, sides.positive)) for table in tables]


def _lacks_value(costs: CostTable, name: str) -> bool:
    """Return whether a name in the costs has no number: it is a column, or a parameter without a value."""
    return name in costs.columns or (name in costs.parameters and costs.parameters[name].value is None)


def _matrix_for_ordering(costs: CostTable, unstated: Sequence[str]) -> list[list[Fraction]]:
    """Return the costs with a stand-in for each parameter without a value, only to tell which action suits what.

    A stand-in is the top of its range, or else a billion. That would turn the actions round if it is the cost of a
    right decision, so the bottom is taken where only that gives each outcome a cheapest action of its own.
    """
    far, parameters = Fraction(10**9), [costs.parameters[name] for name in unstated]
    ends = [(far if x.high is None else x.high, -far if x.low is None else x.low) for x in parameters]
    at_top = costs.with_values({name: top for name, (top, _) in zip(unstated, ends, strict=True)}).matrix()
    for values in product(*ends) if len(costs.actions) == len(costs.outcomes) else ():
        with suppress(StakesError):  # A formula may divide by the bottom of a range.
            matrix = costs.with_values(dict(zip(unstated, values, strict=True))).matrix()
            columns = list(zip(*matrix, strict=True))
            if len({x.index(min(x)) for x in columns if x.count(min(x)) == 1}) == len(columns):
                return matrix
    return at_top


@dataclass(frozen=True)
class _Pricer:
    """Prices tables of counts under one set of costs.

    `fixed` has each model's fixed cost. `baselines` caches the priced baselines for each set of outcome sizes.
    """

    costs: CostTable
    sides: Sides | None
    volume: Fraction | None
    fixed: dict[str, Fraction]
    baselines: dict[object, list[PolicyResult]] = field(default_factory=dict)

    @cached_property
    def matrix(self) -> list[list[float]]:
        """The cost of one case, by action and outcome."""
        return [[float(cost) for cost in row] for row in self.costs.matrix()]

    def priced(self, table: CountTable) -> PolicyResult:
        """Return the cost and measures of one policy's table of counts, without savings or intervals.

        Raise if the counts and the costs give different fixed costs, or if there is no number of cases to spread one
        over.
        """
        stated = table.stated or Counts()
        fixed = self.fixed.get(table.model or "")
        if stated.fixed_cost is not None:
            own = exact(stated.fixed_cost, "fixed_cost")
            if fixed not in (None, own):
                raise StakesError(f"{quoted(table.name)} has one fixed cost in the counts and another in the costs.")
            fixed = own
        if table.are_shares and fixed and self.volume is None:
            raise StakesError(f"To spread the fixed cost of {quoted(table.name)} over cases, give n or {Arg.VOLUME}.")
        policy = pricing.price_policy(
            self.costs,
            table.sums,
            self.sides,
            name=table.name,
            model=table.model,
            rule="given" if table.model else "always",
            basis="given",
            cases=Fraction(1) if table.are_shares else table.cases,
            volume=self.volume,
            fixed_cost=fixed or Fraction(0),
            auc=None if stated.auc is None else exact(stated.auc, "auc"),
        )
        return replace(
            policy,
            metrics=with_intervals_of_counts(policy.metrics, table, self.sides),
            threshold=threshold_of(stated),
            cut_in_name=cut_in_name(stated),
            action=None if table.constant is None else self.costs.actions[table.constant],
        )

    def with_savings(self, table: CountTable) -> PolicyResult:
        """Price one policy's table of counts, and return the result with its interval and its saving on each baseline.

        A baseline always takes one action, so the table shows what it would cost on the same cases, and the savings are
        paired.
        """
        policy, matrix, savings = self.priced(table), self.matrix, []
        batch = (tuple(table.sizes), table.cases)
        if batch not in self.baselines:
            self.baselines[batch] = [self.priced(table.always(self.costs, a)) for a in range(len(matrix))]
        for constant, other in zip(matrix, self.baselines[batch], strict=True):
            if other.name != table.name:
                spread = table.spread(matrix, against=constant)
                savings.append(pricing.saving(policy, other, spread.margins() if spread else None))
        spread = table.spread(matrix)
        policy = pricing.with_interval(
            replace(policy, savings=tuple(savings)), self.costs, spread.margins() if spread else None
        )
        return _without_totals(policy, self.baselines[batch], self.volume) if table.are_shares else policy


def _without_totals(policy: PolicyResult, baselines: Sequence[PolicyResult], volume: Fraction | None) -> PolicyResult:
    """Strip the counts and totals from a policy known only by its rates, and keep what holds for any number of cases.

    A fixed cost is spread over the volume.
    """

    def cost_per_case(priced: PolicyResult) -> Number:
        """Return the policy's cost for one case, with any fixed cost spread over the volume."""
        return (ratio(priced.projected_cost, volume) if volume else priced.cost_per_case) or Fraction(0)

    savings = []
    for saving in policy.savings:
        theirs = cost_per_case(next(other for other in baselines if other.name == saving.against))
        saved = theirs - cost_per_case(policy)
        savings.append(replace(saving, total=None, per_case=saved, share=saved / theirs if theirs > 0 else None))
    return replace(
        policy,
        cases=None,
        total_cost=None,
        cost_per_case=cost_per_case(policy),
        cells=tuple(replace(cell, count=None, cost=None) for cell in policy.cells),
        metrics=replace(policy.metrics, tp=None, fn=None, fp=None, tn=None),
        workload=dict.fromkeys(policy.workload),
        savings=tuple(savings),
    )


def _may_be_same_cases(tables: Sequence[CountTable]) -> bool:
    """Return False if the counts prove that the policies saw different cases, and otherwise True."""
    if len({table.are_shares for table in tables}) > 1:
        return False
    cases = {table.cases for table in tables} - {None}
    least_in_all: Number = Fraction(0)
    for outcome in range(len(tables[0].sizes)):
        sizes = {table.sizes[outcome] for table in tables} - {None}
        least = max(sum(row[outcome] or 0 for row in table.counts) for table in tables)
        if sizes and sizes != {least}:
            return False
        least_in_all += least
    return len(cases) < 2 and all(least_in_all <= (size or 0) for size in cases)


def _require_needed_counts(
    tables: Sequence[CountTable], costs: CostTable, sides: Sides | None, volume: Number | None, same: bool
) -> None:
    """Raise if a table lacks a count that its cost needs, or lacks n where costs are compared per case.

    `same` says whether the policies may have seen the same cases.
    """
    for table in tables:
        for cell, (a, y) in {cell: sides.cell(cell) for cell in CELLS if sides}.items():
            if table.counts[a][y] is None and (cell in ("fp", "fn") or costs.unit_cost(a, y)):
                raise StakesError(f"{quoted(table.name)} has no {cell}. Give it, or give n and the other three counts.")
        if table.cases is None and not table.are_shares and (volume or not same):
            why = f"{Arg.VOLUME} projects the cost per case" if volume else "The policies saw different cases"
            raise StakesError(f"{why}, so {quoted(table.name)} needs n, or all four counts.")


def _prevalence_caveats(
    observed: Sequence[CountTable], sides: Sides | None, prevalence: Fraction | None
) -> Iterator[Caveat]:
    """Yield caveats on counts that were implied by rates or reweighted.

    `observed` are the tables before reweighting.
    """
    if sides is None:
        return

    def share(table: CountTable) -> Number | None:
        """Return the table's share of positives, or None if that is unknown."""
        return ratio(table.sizes[sides.positive], known_sum(*table.sizes))

    def sample_words(table: CountTable) -> str:
        """Return a phrase that gives the table's numbers of positives and negatives."""
        positives, negatives = (figure(table.sizes[y]) for y in (sides.positive, sides.negative))
        return f"{positives} positives and {negatives} negatives for {table.name}"

    def first_few(parts: list[str]) -> str:
        """Join the first few phrases, and say how many more there are."""
        named, rest = "; ".join(parts[:_MOST_NAMED]), len(parts) - _MOST_NAMED
        return f"{named}; and likewise for {rest:,} more" if rest > 0 else named

    from_rates = [table for table in observed if table.stated and sensitivity_of(table.stated) is not None]
    precise = [(x, x.stated.prevalence) for x in from_rates if x.stated and x.stated.precision is not None]
    if assumed := [table.name for table, own in precise if own is None]:
        whose = "each precision" if len(assumed) == len(precise) else f"that of {first_few(assumed)}"
        message = (
            f"Precision depends on the share of positives, and {whose} is taken as measured at {percent(prevalence)} "
            "positive. If it was measured at another share, such as on a balanced test set, the false alarms here are "
            "wrong: give that share as 'prevalence' beside the rates."
        )
        yield Caveat("counts-from-rates", message)
    if measured := [f"{percent(share(table))} for {table.name}" for table, own in precise if own is not None]:
        message = f"Precision is taken as measured at the share of positives stated beside it: {first_few(measured)}."
        if prevalence and any(share(table) != prevalence for table, _ in precise):
            message += f" The sensitivity and specificity that follow are assumed to hold at {percent(prevalence)} too."
        yield Caveat("counts-from-rates", message)
    if unsized := [f"{x.name}, at {percent(prevalence or share(x))} positive" for x in from_rates if x.are_shares]:
        message = f"Rates without n give a cost per case, but no counts, totals or intervals: {first_few(unsized)}."
        yield Caveat("rates-without-n", message)
    if sized := [table for table in from_rates if not table.are_shares]:
        message = (
            "Counts are what the rates imply for n cases. The intervals take the prevalence as known, and the rates "
            f"as measured on {first_few(list(map(sample_words, sized)))}."
        )
        if any(table.stated and table.stated.prevalence is None for table in sized):
            message += " If the study had another share of positives, give it as prevalence= beside its rates."
        yield Caveat("counts-from-rates", message)
    if moved := [x for x in observed if prevalence and not x.are_shares and share(x) != prevalence]:
        message = (
            f"Counts are reweighted to {percent(prevalence)} positive, which assumes that each outcome is decided as "
            f"before. The figures and their intervals rest on {first_few(list(map(sample_words, moved)))}."
        )
        yield Caveat("reweighted", message)


def _case_caveats(tables: Sequence[CountTable], same: bool, batch: CountTable) -> Iterator[Caveat]:
    """Yield caveats on what separate tables cannot show: that they saw the same cases, or a paired difference.

    `same` says whether they may have seen the same cases, and `batch` is the table that the baselines are for.
    """
    if not same:
        sizes = series(f"{table.name} has {_describe_cases(table)}" for table in tables[:4])
        yield Caveat(
            "different-cases",
            f"The policies saw different cases ({sizes}), so they are compared per case, and a difference may come "
            f"from the cases. The baselines shown are for those of {batch.name}; each saving is on a policy's own.",
        )
    elif len(tables) > 1 and any(table.cases is None for table in tables):
        yield Caveat("unchecked-cases", "Without n, it cannot be checked that the policies saw the same cases.")
    if any(None in table.sizes for table in tables):
        yield Caveat("unknown-counts", "Where tp or tn is unknown, so are the baselines and measures that need it.")
    if len(tables) > 1:
        yield Caveat(
            "unpaired",
            "Separate tables cannot be paired, so there is no interval on the difference between two models. "
            "`stakes evaluate` gives one from the cases.",
        )


def _rounding_caveats(
    tables: Sequence[CountTable],
    policies: Sequence[PolicyResult],
    matrix: Sequence[Sequence[float]],
    recommended: str | None,
) -> Iterator[Caveat]:
    """Yield a warning if counts that fit the same rounded rates would make another policy the cheapest."""
    costs = {
        policy.name: (float(policy.cost_per_case), table.doubt(matrix) / float(table.cases))
        for table, policy in zip(tables, policies, strict=True)
        if policy.cost_per_case is not None and table.cases
    }
    own, doubt = costs.pop(recommended or "", (0.0, 0.0))
    if rivals := [name for name, (cost, other) in costs.items() if 0 <= cost - own < doubt + other]:
        yield Caveat(
            "rounding-decides",
            f"The rates are too rounded to tell {recommended} from {series(rivals)}: counts that fit them just as well "
            "would reverse the order, and change every difference below. Give the confusion matrices instead.",
        )


def _describe_cases(table: CountTable) -> str:
    """Return the table's number of cases and their split by outcome as text, such as "100 = 20 + 80"."""
    if table.are_shares:
        return "rates for " + " + ".join(map(percent, table.sizes))
    split = known_sum(*table.sizes) and " + ".join(figure(size) for size in table.sizes)
    return f"{figure(table.cases)} = {split}" if split else figure(table.cases)


def _threshold_caveats(policies: Sequence[PolicyResult], ranked_by: str) -> Iterator[Caveat]:
    """Yield a caveat if models were counted at several thresholds, and none is the cheapest at all of them."""
    costs: dict[Number, dict[str, Number | None]] = {}
    for policy in policies:
        if policy.threshold is not None and policy.model is not None:
            costs.setdefault(policy.threshold, {})[policy.model] = getattr(policy, ranked_by)
    winners = {at: best for at, row in sorted(costs.items()) if len(row) > 1 and (best := pricing.cheapest(row))}
    if winners and not set.intersection(*map(set, winners.values())):
        firsts = {best: at for at, best in reversed(winners.items())}
        places = "; ".join(f"{series(best)} at {plain(at)}" for best, at in sorted(firsts.items(), key=lambda x: x[1]))
        yield Caveat("winner-depends-on-threshold", f"The cheaper model depends on the threshold: {places}.")
