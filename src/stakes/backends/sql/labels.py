"""Which of some labels a column holds, in the plainest way that its kind allows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction

from sqlglot import exp

from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.nodes import Node, among, any_of, case, is_null, negation, text
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, TRUTH_WORDS, label_key
from stakes.core.truth import ByLabel

# The rest of MISSING come from spreadsheets and printouts, and seldom reach a database.
USUAL_GAPS = frozenset({"", "na", "n/a", "nan", "null"})
_WHOLE = re.compile(r"[+-]?[0-9]+")
_NUMERAL = re.compile(r"[+-]?[0-9]{1,50}(?:\.[0-9]{1,50})?(?:e[+-]?[0-9]{1,2})?")

# A subject, and for each label the literals that the subject then equals.
Way = tuple[Node, dict[str, list[Node]]]


def are_numerals(labels: Iterable[str]) -> bool:
    """Whether they are written as a numeric column gives its values, which 007 is not."""
    return all(_NUMERAL.fullmatch(x.strip().lower()) and not re.match(r"\s*[+-]?0[0-9]", x) for x in labels)


def by_label(table: ByLabel, dialect: Dialect) -> Node:
    values = {x: value for x, value in zip(table.labels, table.values, strict=True) if value != table.otherwise}
    node = dialect.lone_double(table.otherwise)
    for subject, literals in reversed(_ways(table.column, values, dialect)):
        ifs = [exp.If(this=x, true=dialect.lone_double(values[label])) for label in literals for x in literals[label]]
        node = exp.Case(this=subject, ifs=ifs, default=node)
    return node


def has_label(column: str, labels: Collection[str], dialect: Dialect) -> Node:
    """Null or false for a missing value."""
    ways = _ways(column, labels, dialect)
    return any_of(among(subject, [x for each in literals.values() for x in each]) for subject, literals in ways)


def gap_in_text(column: str, gaps: Collection[str], dialect: Dialect) -> tuple[Node, Node]:
    """Whether the text is none of the gaps, and whether it is one of them or null."""
    key, subject = dialect.key(column), dialect.column(column)
    if dialect.has_empty_text:
        listed = sorted(gaps)
    else:
        listed, subject = sorted({*gaps} - {""}), key.copy()
    is_listed = among(dialect.distinct(key), list(map(dialect.label, listed)))
    return negation(is_listed.copy()), any_of([is_null(subject), is_listed])


def full_gaps(named: Collection[str]) -> frozenset[str]:
    """For a condition that says what becomes of a gap. To overlook one there would change a decision."""
    return MISSING - {*named} | {""}


def _ways(column: str, labels: Collection[str], dialect: Dialect) -> list[Way]:
    """Any column can be read as text, which is the way for labels that its own kind cannot hold."""
    keys, kind = {label: label_key(label) for label in labels}, dialect.kind(column)
    if not keys:
        return []
    if kind == "boolean" and {*keys.values()} <= {"0", "1"}:
        return [(dialect.boolean(column), {label: [dialect.truth(key == "1")] for label, key in keys.items()})]
    if kind == "number":
        odd = [label for label, key in keys.items() if not _NUMERAL.fullmatch(key)]
        if not odd:
            guards, subject = dialect.is_number(column), dialect.exactly(column)
            literals = {label: dialect.forms_of(Fraction(key)) for label, key in keys.items()}
            return [(case([(guards[0], subject)]) if guards else subject, literals)]
        for label in (each for each in odd if re.search("[0-9]", each)):
            raise StakesError(
                f"The rule looks for the label {quoted(label)} in {quoted(column)}, which is a number in the table, "
                f"but the label is no plain number. If the table has it as text, give "
                f"{Arg.TYPE.given(quoted(f'{column}=text'))}."
            )
    key = dialect.key(column, may_hold_spaces=any(" " in each for each in keys.values()))
    spelt = {label: list(map(dialect.sought, _spellings(label, dialect))) for label in labels}
    # 1.0 is the label 1, with however many zeros.
    whole = {label: [text(f"{each}.")] for label, each in keys.items() if _WHOLE.fullmatch(each)}
    return [(dialect.distinct(key), spelt), *([(dialect.without_last_zeros(key.copy()), whole)] if whole else [])]


def _spellings(label: str, dialect: Dialect) -> list[str]:
    """How the label may stand in a database once it is trimmed and in lower case."""
    key, spaced = label_key(label), unicodedata.normalize("NFC", " ".join(label.split()))
    words = [word for word, meaning in TRUTH_WORDS.items() if meaning == key]
    found = [key, spaced.lower(), unicodedata.normalize("NFD", spaced.lower()), *words]
    return list(dict.fromkeys([*found, *(_lowered_to_z(spaced) if dialect.may_lower_only_ascii else ())]))


def _lowered_to_z(label: str) -> Iterator[str]:
    for each in (label, label.upper(), label.capitalize()):
        yield re.sub("[A-Z]+", lambda letters: letters[0].lower(), each)
