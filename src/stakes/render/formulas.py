"""Cost terms as a person would write them."""

from collections.abc import Sequence

from stakes.core.expression import Call, Monomial, names, written


def term_name(term: Monomial, columns: Sequence[str]) -> str:
    """Its factors come in the order of `columns`."""
    return written(Call("*", tuple(sorted(term, key=lambda factor: columns.index(next(names(factor)))))))
