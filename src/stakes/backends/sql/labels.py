"""This module writes SQL that finds which label a column holds, in the plainest way that the column's kind allows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from sqlglot import exp

from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.nodes import Node, all_of, among, any_of, case, is_null, negation, text
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import LabelMap, map_of
from stakes.core.labels import MISSING, TRUTH_WORDS, label_key, name_key
from stakes.core.truth import ByLabel

# The texts that SQL takes for a missing value. The rest of MISSING come from spreadsheets and printouts, and seldom
# reach a database.
USUAL_GAPS = frozenset({"", "na", "n/a", "nan", "null"})
_WHOLE = re.compile(r"[+-]?[0-9]+")
_NUMERAL = re.compile(r"[+-]?[0-9]{1,50}(?:\.[0-9]{1,50})?(?:e[+-]?[0-9]{1,2})?")


class _Match(NamedTuple):
    """A column holds a label if the SQL `subject` equals any of that label's `literals`."""

    subject: Node
    literals: dict[str, list[Node]]


def are_numerals(labels: Iterable[str]) -> bool:
    """Return whether all the labels are spelled as a numeric column would give them. `7` is, and `007` is not."""
    return all(_NUMERAL.fullmatch(x.strip().lower()) and not re.match(r"\s*[+-]?0[0-9]", x) for x in labels)


def by_label(table: ByLabel, dialect: Dialect) -> Node:
    """Return a SQL CASE that gives the number that `table` has for each row's label, or its default for any other."""
    if labels := map_of(table.column, dialect.maps):
        by_key = dict(zip(map(label_key, table.labels), table.values, strict=True))
        numbers = {value: by_key.get(label_key(value), table.otherwise) for value in ("", *labels.values)}
        return _by_map(table.column, labels, numbers, dialect)
    values = {x: value for x, value in zip(table.labels, table.values, strict=True) if value != table.otherwise}
    node = dialect.typed_double(table.otherwise)
    return _looked_up(table.column, values, node, dialect)


def mapped_number(column: str, dialect: Dialect) -> Node | None:
    """Return the SQL for the number that a column's map gives, which is null for a label that it lacks.

    Return None if the column is not read through a map.
    """
    if (labels := map_of(column, dialect.maps)) is None:
        return None
    if labels.steps is None:
        return _by_map(column, labels, labels.numbers, dialect)
    (low, *_, high), edges = labels.steps.cuts, labels.steps.values[1:-1]
    test, last = (exp.GTE, edges[0]) if labels.edges == "low" else (exp.LTE, edges[-1])
    branches = [
        (test(this=dialect.number(column), expression=dialect.double(edge)), dialect.typed_double(edge))
        for edge in (edges[:0:-1] if labels.edges == "low" else edges[:-1])
    ]
    raw = case([(all_of(dialect.is_usable(column, (low, high))), case(branches, dialect.typed_double(last)))])
    by_label = {label: labels.numbers[value] for label, value in labels.pairs}
    return raw if dialect.kind(column) == "number" else _looked_up(column, by_label, raw, dialect)


def mapped_group(column: str, dialect: Dialect, *, takes_gaps: bool = False) -> Node | None:
    """Return the SQL for a number that is equal for labels which a column's map reads alike, or None without a map.

    It is null for a label that the map lacks and, unless `takes_gaps`, for a missing value.
    """
    if (labels := map_of(column, dialect.maps)) is None:
        return None
    keys = list(map(name_key, labels.values))
    numbers = {value: float(keys.index(name_key(value))) for value in labels.values}
    return _by_map(column, labels, numbers | ({"": -1.0} if takes_gaps else {}), dialect)


def _by_map(column: str, labels: LabelMap, numbers: Mapping[str, float], dialect: Dialect) -> Node:
    """Return a SQL CASE that gives the entry of `numbers` for what a row's label is read as, or null without one.

    The entry for a missing value is under the empty text.
    """
    values = {label: numbers[value] for label, value in labels.pairs if label.strip()}
    otherwise = None if labels.otherwise is None else dialect.typed_double(numbers[labels.otherwise])
    for_gap = numbers.get(labels.read("") or "")
    is_null_row = is_null(dialect.column(column))
    if otherwise is not None or for_gap is not None:
        is_gap = gap_in_text(column, MISSING, dialect)[1] if dialect.kind(column) == "text" else is_null_row
        blank = numbers.get("")
        otherwise = case([(is_gap, exp.Null() if blank is None else dialect.typed_double(blank))], otherwise)
    if labels.names("") and for_gap is not None:
        is_blank = gap_in_text(column, {""}, dialect)[1] if dialect.kind(column) == "text" else is_null_row.copy()
        otherwise = case([(is_blank, dialect.typed_double(for_gap))], otherwise)
    node = _looked_up(column, values, otherwise, dialect)
    return exp.Null() if node is None else node


def _looked_up(column: str, values: Mapping[str, float], node: Node, dialect: Dialect) -> Node:
    """Return a SQL CASE that gives the entry of `values` for each row's label, or else `node`."""
    for subject, literals in reversed(_matches(column, values, dialect)):
        ifs = [exp.If(this=x, true=dialect.typed_double(values[label])) for label in literals for x in literals[label]]
        node = exp.Case(this=subject, ifs=ifs, default=node)
    return node


def has_label(column: str, labels: Collection[str], dialect: Dialect) -> Node:
    """Return the SQL test that the column has one of the labels. It is null or false for a missing value."""
    matches = _matches(column, labels, dialect)
    return any_of(among(subject, [x for each in literals.values() for x in each]) for subject, literals in matches)


def gap_in_text(column: str, gaps: Collection[str], dialect: Dialect) -> tuple[Node, Node]:
    """Return two SQL tests on a text column: that it has a value, and that it is missing.

    It is missing if it is null or one of `gaps`, which are texts such as "na".
    """
    key, subject = dialect.key(column), dialect.column(column)
    if dialect.has_empty_text:
        listed = sorted(gaps)
    else:
        listed, subject = sorted({*gaps} - {""}), key.copy()
    is_listed = among(dialect.binary_collated(key), list(map(dialect.label, listed)))
    return negation(is_listed.copy()), any_of([is_null(subject), is_listed])


def full_gaps(named: Collection[str]) -> frozenset[str]:
    """Return all the texts that mean a missing value, such as "na" and "#n/a", except those in `named`.

    `named` has the texts that a condition uses as real labels. The empty text is always included.
    """
    return MISSING - {*named} | {""}


def _matches(column: str, labels: Collection[str], dialect: Dialect) -> list[_Match]:
    """Return the ways to test in SQL which of the labels a column holds, as pairs (expression, literals by label).

    A row has a label if an expression equals one of that label's literals. The column is compared as booleans or
    numbers where its type and the labels allow, and otherwise as normalised text. Raise if a numeric column is to hold
    a label that has digits but is no plain number.
    """
    keys, kind = {label: label_key(label) for label in labels}, dialect.kind(column)
    if not keys:
        return []
    if kind == "boolean" and {*keys.values()} <= {"0", "1"}:
        booleans = {label: [dialect.boolean_literal(key == "1")] for label, key in keys.items()}
        return [_Match(dialect.boolean(column), booleans)]
    if kind == "number":
        odd = [label for label, key in keys.items() if not _NUMERAL.fullmatch(key)]
        if not odd:
            guards, subject = dialect.is_number(column), dialect.exact_number(column)
            literals = {label: dialect.forms_of(Fraction(key)) for label, key in keys.items()}
            return [_Match(case([(guards[0], subject)]) if guards else subject, literals)]
        for label in (each for each in odd if re.search("[0-9]", each)):
            raise StakesError(
                f"The rule looks for the label {quoted(label)} in {quoted(column)}, which is a number in the table, "
                f"but the label is no plain number. If the table has it as text, give "
                f"{Arg.TYPE.given(quoted(f'{column}=text'))}."
            )
    key = dialect.key(column, may_hold_spaces=any(" " in each for each in keys.values()))
    spelt = {label: list(map(dialect.label_to_match, _spellings(label, dialect))) for label in labels}
    # 1.0 is the label 1, with however many zeros.
    whole = {label: [text(f"{each}.")] for label, each in keys.items() if _WHOLE.fullmatch(each)}
    matches = [_Match(dialect.binary_collated(key), spelt)]
    if whole:
        matches.append(_Match(dialect.without_last_zeros(key.copy()), whole))
    return matches


def _spellings(label: str, dialect: Dialect) -> list[str]:
    """Return the forms that the label may have in a database, once the text is trimmed and in lower case."""
    key, spaced = label_key(label), unicodedata.normalize("NFC", " ".join(label.split()))
    words = [word for word, meaning in TRUTH_WORDS.items() if meaning == key]
    found = [key, spaced.lower(), unicodedata.normalize("NFD", spaced.lower()), *words]
    return list(dict.fromkeys([*found, *(_ascii_lowered_forms(spaced) if dialect.may_lower_only_ascii else ())]))


def _ascii_lowered_forms(label: str) -> Iterator[str]:
    """Yield the label as typed, in capitals and capitalised, each with only the letters A to Z in lower case."""
    for each in (label, label.upper(), label.capitalize()):
        yield re.sub("[A-Z]+", lambda letters: letters[0].lower(), each)
