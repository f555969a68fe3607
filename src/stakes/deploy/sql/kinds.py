"""The kind that the SQL takes each column for: as stated, or else as recorded, or else as the rule uses it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from fractions import Fraction

from stakes.backends.sql.labels import are_numerals
from stakes.core import conditions, terms
from stakes.core.arguments import Arg
from stakes.core.column_kinds import COLUMN_KINDS, ColumnKind
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Name
from stakes.core.label_maps import map_of
from stakes.core.labels import column_and_period, label_key, name_key
from stakes.core.policy import PolicySpec

StatedKinds = str | Mapping[str, str] | Iterable[str] | None
_UNFIT = {("number", "date"): "a number", ("date", "boolean"): "a date", ("period", "boolean"): "a date"}


def kinds_for(spec: PolicySpec, stated: StatedKinds) -> dict[str, ColumnKind]:
    """Return the type ("number", "boolean", "text" or "date") that the SQL is to assume for each column of the policy.

    The user's `stated` type comes first, then the one that the policy recorded, and then the one that the rule's use
    implies. A column with none of these is left out. Raise if a type does not suit the rule's use of the column.
    """
    uses: dict[str, set[str]] = defaultdict(set)
    for column, use in _uses(spec):
        uses[column].add(use)
    # Text can stand for any other kind, so it comes first.
    ranked: tuple[ColumnKind, ...] = ("text", "date", "number")
    implied: dict[str, ColumnKind] = {column: "number" for column in uses if "numerals" in uses[column]}
    implied |= {column: kind for kind in ranked[::-1] for column in uses if kind in uses[column]}
    kinds = {**implied, **spec.column_kinds, **_stated_by_column(stated, spec.table_columns)}
    for column, kind in kinds.items():
        for need in filter(None, (_UNFIT.get((use, kind)) for use in uses[column])):
            raise StakesError(
                f"The rule reads {quoted(column)} as {need}, so it cannot be of the kind {kind}. "
                f"Say what the table has with {Arg.TYPE}."
            )
    for column in (score.column for score in spec.scores if kinds.get(score.column) == "boolean"):
        if (
            spec.column_kinds.get(column) != "boolean"
            and not map_of(column, spec.maps)
            and spec.score_ranges.get(column) != (0, 1)
        ):
            raise StakesError(
                f"{quoted(column)} is the rule's score, so it cannot be of the kind boolean. "
                f"{Arg.TYPE} may say that it is a number or text."
            )
    return kinds


def booleans_in_text(spec: PolicySpec, kinds: Mapping[str, ColumnKind]) -> list[str]:
    """Return the columns that held booleans when the policy was made, but that `kinds` says are text in the SQL table.

    A column is left out if the policy compares it with a label other than true, false or blank.
    """
    return [
        name
        for name, recorded in spec.recorded.items()
        if (recorded.kind, kinds[name]) == ("boolean", "text") and {*map(label_key, recorded.labels)} <= {"", "0", "1"}
    ]


def _uses(spec: PolicySpec) -> Iterator[tuple[str, str]]:
    """Yield each column that the policy reads, with how it is used: as a number, text, a date, a period and so on."""
    yield from ((column, "number") for column in spec.numeric_columns if not map_of(column, spec.maps))
    yield from ((column, "text") for column in spec.table_columns if map_of(column, spec.maps))
    for rule in spec.decider.knock_outs:
        for each in conditions.comparisons(rule.truth.condition):
            if isinstance(each.right, str):
                # A test for a gap suits any kind.
                yield each.columns[0], "text" if label_key(each.right) else "gap"
            elif isinstance(each.right, date):
                yield each.columns[0], "date"
            elif isinstance(each.right, Fraction) or not (isinstance(each.left, Name) and isinstance(each.right, Name)):
                yield from ((column, "number") for column in each.columns)
    pricing = spec.decider.pricing
    for table in _label_tables([spec.decider.rule.term, *(pricing.expected if pricing else ())]):
        if are_numerals(table.value.labels):
            yield table.value.column, "numerals"
    if spec.batch_limits.per and (grouping := column_and_period(spec.batch_limits.per))[1]:
        yield grouping[0], "period"


def _label_tables(roots: list[terms.Term]) -> Iterator[terms.Term]:
    """Yield each "by label" node, a lookup of a number by a column's label, in the formula trees in `roots`.

    The list is used as the stack of the search, and ends up empty.
    """
    seen = set(roots)
    while roots:
        if (term := roots.pop()).operation == "by label":
            yield term
        roots += (new := [each for each in term.operands if each not in seen])
        seen.update(new)


def _stated_by_column(stated: StatedKinds, columns: Iterable[str]) -> dict[str, ColumnKind]:
    """Return the column types that the user stated, as in `vip=boolean`, by each column's spelling in `columns`.

    Raise for an unknown column or type, and for a column that is given twice.
    """
    known, kinds = list(columns), dict[str, ColumnKind]()
    for name, word in _pairs(stated):
        kind = next((each for each in COLUMN_KINDS if each == name_key(word)), None)
        if kind is None or not name:
            raise StakesError(
                f"{Arg.TYPE} takes a column and one of {listing(COLUMN_KINDS)}, as in 'vip=boolean', "
                f"not {quoted(f'{name}={word}' if name else word)}."
            )
        found = [x for x in known if x == name] or [x for x in known if name_key(x) == name_key(name)]
        if not found:
            raise StakesError(f"{Arg.TYPE} names {quoted(name)}, but the rule reads {listing(known) or 'no column'}.")
        if found[0] in kinds:
            raise StakesError(f"{Arg.TYPE} is given twice for {quoted(found[0])}.")
        kinds.update(dict.fromkeys(found, kind))
    return kinds


def _pairs(stated: StatedKinds) -> list[tuple[str, object]]:
    """Return the stated kinds as (column, kind), whether they came as a mapping or as text such as `vip=boolean`."""
    if isinstance(stated, Mapping):
        return [(str(name), kind) for name, kind in stated.items()]
    items = (
        [] if stated is None else stated if isinstance(stated, Iterable) and not isinstance(stated, str) else [stated]
    )
    return [(name, kind) for name, _, kind in (str(each).rpartition("=") for each in items)]
