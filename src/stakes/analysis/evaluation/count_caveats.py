"""What confusion counts and published rates can and cannot show."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from stakes.analysis.costing import pricing
from stakes.analysis.costing.confusion import CountTable
from stakes.core.costs import Sides
from stakes.core.numbers import Number, figure, known_sum, percent, plain, ratio
from stakes.core.results import Caveat, PolicyResult
from stakes.core.words import series

_MOST_NAMED = 4


def prevalence_caveats(
    observed: Sequence[CountTable], sides: Sides | None, prevalence: Fraction | None
) -> Iterator[Caveat]:
    """`observed` are the tables before any reweighting."""
    if sides is None:
        return

    def share(table: CountTable) -> Number | None:
        return ratio(table.sizes[sides.positive], known_sum(*table.sizes))

    def sample(table: CountTable) -> str:
        positives, negatives = (figure(table.sizes[y]) for y in (sides.positive, sides.negative))
        return f"{positives} positives and {negatives} negatives for {table.name}"

    def for_some(parts: list[str]) -> str:
        rest = len(parts) - _MOST_NAMED
        return "; ".join(parts[:_MOST_NAMED]) + f"; and likewise for {rest:,} more" * (rest > 0)

    from_rates = [table for table in observed if table.stated and table.stated.sensitivity is not None]
    if unsized := [f"{x.name}, at {percent(prevalence or share(x))} positive" for x in from_rates if x.are_shares]:
        message = f"Rates without n give a cost per case, but no counts, totals or intervals: {for_some(unsized)}."
        yield Caveat("rates-without-n", message)
    if sized := [table for table in from_rates if not table.are_shares]:
        message = (
            "Counts are what the rates imply for n cases. The intervals take the prevalence as known, and the rates "
            f"as measured on {for_some(list(map(sample, sized)))}."
        )
        if any(table.stated and table.stated.prevalence is None for table in sized):
            message += " If the study had another share of positives, give it as prevalence= beside its rates."
        yield Caveat("counts-from-rates", message)
    if moved := [x for x in observed if prevalence and not x.are_shares and share(x) != prevalence]:
        message = (
            f"Counts are reweighted to {percent(prevalence)} positive, which assumes that each outcome is decided as "
            f"before. The figures and their intervals rest on {for_some(list(map(sample, moved)))}."
        )
        yield Caveat("reweighted", message)


def case_caveats(tables: Sequence[CountTable], same: bool, batch: CountTable) -> Iterator[Caveat]:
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


def _describe_cases(table: CountTable) -> str:
    if table.are_shares:
        return "rates for " + " + ".join(map(percent, table.sizes))
    split = known_sum(*table.sizes) and " + ".join(figure(size) for size in table.sizes)
    return f"{figure(table.cases)} = {split}" if split else figure(table.cases)


def threshold_caveats(policies: Sequence[PolicyResult], ranked_by: str) -> Iterator[Caveat]:
    costs: dict[Number, dict[str, Number | None]] = {}
    for policy in policies:
        if policy.threshold is not None and policy.model is not None:
            costs.setdefault(policy.threshold, {})[policy.model] = getattr(policy, ranked_by)
    winners = {at: best for at, row in sorted(costs.items()) if len(row) > 1 and (best := pricing.cheapest(row))}
    if winners and not set.intersection(*map(set, winners.values())):
        firsts = {best: at for at, best in reversed(winners.items())}
        places = "; ".join(f"{series(best)} at {plain(at)}" for best, at in sorted(firsts.items(), key=lambda x: x[1]))
        yield Caveat("winner-depends-on-threshold", f"The cheaper model depends on the threshold: {places}.")
