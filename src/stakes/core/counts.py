"""`Counts` describes a policy that is known only by its confusion counts, or by its error rates."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from fractions import Fraction

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.numbers import Number, exact, figure, proportion

CELLS = ("tp", "fn", "fp", "tn")
# A policy that is known by its rates has one of each pair: the first fixes its misses, and the second its false alarms.
RATE_PAIRS = (("sensitivity", "recall"), ("specificity", "precision"))
RATES = tuple(name for pair in RATE_PAIRS for name in pair)


@dataclass(frozen=True, kw_only=True, repr=False)
class Counts:
    """These are the confusion counts of one policy, for `compare`.

    One missing cell follows from `n`. `tp` and `tn` may be unknown as long as they cost nothing.

    For named actions or more classes, give `cells`, as `{action: {actual: count}}`, in place of the four.

    Or give a paper's `sensitivity` and `specificity`. They need a share of positives: the `prevalence` among the
    paper's cases, or that given to `compare`, which comes first. Without `n` there are no totals or intervals.

    `recall` is another name for the sensitivity, and `precision` may stand in for the specificity. A precision is taken
    as measured at the `prevalence` beside it, or else at that given to `compare`.

    >>> Counts(tp=70, fn=30, fp=90, n=1000)
    Counts(tp=70, fn=30, fp=90, n=1000)
    >>> Counts(sensitivity=0.7, specificity=0.9, prevalence=0.1).specificity
    0.9

    Attributes:
        tp: The number of positives that were flagged.
        fn: The number of positives that were passed.
        fp: The number of negatives that were flagged.
        tn: The number of negatives that were passed.
        n: The number of cases.
        threshold: The score at which the model was cut. It tells one model's policies apart.
        auc: The area under the model's ROC curve, to set beside its cost.
        fixed_cost: A cost of the model that is added once.
        sensitivity: The share of positives that were flagged.
        specificity: The share of negatives that were passed.
        precision: The share of the flagged cases that were positive.
        recall: The sensitivity, under its other name.
        prevalence: The share of positives among the cases that gave those rates.
        cells: The counts of any confusion matrix, as `{action: {actual outcome: count}}`.
    """

    tp: Number | None = None
    fn: Number | None = None
    fp: Number | None = None
    tn: Number | None = None
    n: Number | None = None
    threshold: Number | None = None
    auc: Number | None = None
    fixed_cost: Number | None = None
    sensitivity: Number | None = None
    specificity: Number | None = None
    precision: Number | None = None
    recall: Number | None = None
    prevalence: Number | None = None
    cells: Mapping[str, Mapping[str, Number]] | None = None

    def __post_init__(self) -> None:
        """Raise if any figure is invalid, or the figures contradict each other."""
        for name in ("threshold", "fixed_cost"):
            if getattr(self, name) is not None:
                exact(getattr(self, name), name)
        if self.auc is not None:
            proportion(self.auc, "auc", ends=True)
        self._check_rates()
        self.completed()

    def __repr__(self) -> str:
        return f"Counts({', '.join(f'{name}={value!r}' for name, value in vars(self).items() if value is not None)})"

    def _check_rates(self) -> None:
        """Raise if rates are mixed with counts, are out of range, or do not fix both kinds of error just once."""
        given = [name for name in (*RATES, "prevalence") if getattr(self, name) is not None]
        counted = [name for name in (*CELLS, "cells") if getattr(self, name) is not None]
        if given and counted:
            advice = f" To reweight counts, use {Arg.PREVALENCE} of `compare`." if given == ["prevalence"] else ""
            raise StakesError(f"Give either {listing(counted)} or {listing(given)}, not both.{advice}")
        for pair in RATE_PAIRS if given else ():
            if all(name in given for name in pair):
                raise StakesError(f"Give either {quoted(pair[0])} or {quoted(pair[1])}, not both.")
            if not any(name in given for name in pair):
                raise StakesError(f"Give {quoted(pair[0])} or {quoted(pair[1])} too: a policy needs two rates.")
        for name in given:
            proportion(getattr(self, name), name, ends=name in RATES)
        if self.precision is not None:
            _check_precision(exact(self.precision, "precision"), sensitivity_of(self))

    def completed(self) -> dict[str, Fraction | None]:
        """Return `tp`, `fn`, `fp`, `tn` and `n` as exact numbers, with any that follow from the others filled in.

        One that is still unknown is None. Raises if the counts contradict `n`, or are all zero.
        """
        known = {name: count_of(getattr(self, name), name) for name in (*CELLS, "n") if getattr(self, name) is not None}
        n = known.pop("n", None)
        if self.cells is not None:
            if known:
                raise StakesError(f"Give either cells or {listing(known)}, not both.")
            parts = [count_of(x, f"{a}.{y}") for a, row in self.cells.items() for y, x in row.items()]
        else:
            parts = list(known.values())
        total, missing = sum(parts, Fraction(0)), [] if self.cells is not None else [c for c in CELLS if c not in known]
        if n is not None and (total > n or (not missing and total != n)):
            raise StakesError(f"The counts add up to {figure(total, 12)}, but n is {figure(n, 12)}.")
        if n is not None and (len(missing) == 1 or total == n):
            known |= dict.fromkeys(missing, n - total)
        n = n if missing else total
        if n == 0:
            raise StakesError("There are no cases: every count is zero.")
        return {**{name: known.get(name) for name in CELLS}, "n": n}


def sensitivity_of(counts: Counts) -> Fraction | None:
    """Return the sensitivity that was stated under either of its names, or None for a policy that has no rates."""
    stated = counts.recall if counts.sensitivity is None else counts.sensitivity
    return None if stated is None else exact(stated, "sensitivity")


def _check_precision(precision: Fraction, recall: Fraction | None) -> None:
    """Raise if the pair is impossible at any prevalence, or leaves the number of false alarms open.

    A precision of 1 with a recall of 0 is how a curve writes that nothing is flagged: one false alarm would make it 0.
    """
    if not precision and not recall:
        raise StakesError(
            "A precision and a recall of 0 leave the number of false alarms unknown. Give the specificity or the "
            "counts, or leave this policy out."
        )
    if not precision or (not recall and precision < 1):
        raise StakesError(
            f"A precision of {figure(precision)} is impossible with a recall of {figure(recall)}: "
            "if no positive is flagged, both are 0."
        )


def count_of(value: object, name: str) -> Fraction:
    """Return the value as an exact count, and raise if it is negative or no number. `name` is for the message."""
    count = exact(value, name)
    if count < 0:
        raise StakesError(f"{name} is {figure(count)}, but a count cannot be negative.")
    return count


@dataclass(frozen=True, kw_only=True, repr=False)
class RecoveredCounts(Counts):
    """These `cells` were worked out from rounded rates.

    `doubts` has how many cases of each outcome may be misplaced.
    """

    doubts: Mapping[str, int]


def counts_from(values: Mapping[str, object], where: str) -> Counts:
    """Return `Counts` made from a mapping of its field names to values. Any error starts with `where`."""
    known = [field.name for field in fields(Counts)]
    for key in values:
        if key not in known:
            raise StakesError(
                f"{where}: unknown key {quoted(key)}.{suggestion(key, known)} Keys: {listing(known[:-1])}."
            )
    try:
        return Counts(**values)  # type: ignore[arg-type]
    except StakesError as error:
        raise StakesError(f"{where}: {error.template}") from None
