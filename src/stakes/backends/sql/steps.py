"""This module picks which parts of a long or deep formula get a name in SQL.

Each named part is worked out once, and no part is nested more deeply than the database allows.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stakes.backends.subexpressions import in_steps, repeated_parts
from stakes.core.terms import AS_OPERAND, Term

# The operations whose value is true or false, and those that are written as a CASE.
CONDITIONS = frozenset({">=", ">", "==", "and", "or"})
_CASES = frozenset({"where", "step", "ramp"})
# Written out in full, a term of more nodes than this has its repeated parts named instead.
_MOST_INLINE_NODES = 4_000
# A repeated part is named only if it has at least this many nodes.
_WORTH_A_NAME = 6


@dataclass(frozen=True)
class Nesting:
    """This says how deeply one database lets a formula nest.

    `deepest` is the limit, after room is left for the decision around the formula and for the user's query. `levels`
    says, for each operation, how much deeper each of its operands lies.
    """

    deepest: int
    levels: Mapping[str, Sequence[int]]

    def depth(self, term: Term, depths: Mapping[Term, int]) -> int:
        """Return how deeply the term's SQL nests, given the `depths` of its operands."""
        levels = list(self.levels.get(term.operation, [0] * len(_written_operands(term))))
        if term.operation == "where" and term.operands[2].operation in _CASES:
            levels[2] = 0  # It becomes further branches of the same CASE.
        return max((level + depths[x] for level, x in zip(levels, _written_operands(term), strict=True)), default=0)


def named_parts(term: Term, nesting: Nesting) -> list[list[Term]]:
    """Return the subexpressions of a formula that its SQL should compute under aliases, as a list for each stage.

    Each stage refers only to earlier ones. The result is empty if the formula is short and shallow enough to be written
    inline, where `nesting` has the database's limit on depth.
    """
    graph: dict[Term, Counter[Term]] = {}
    _add_parts(term, graph)
    sizes: dict[Term, int] = {}  # The number of nodes in each part, written out in full.
    depths: dict[Term, int] = {}
    for part, operands in graph.items():
        sizes[part] = _branch_count(part) + sum(times * sizes[operand] for operand, times in operands.items())
        depths[part] = nesting.depth(part, depths)
    if sizes[term] <= _MOST_INLINE_NODES and depths[term] <= nesting.deepest:
        return []
    repeated = {part for part in repeated_parts(graph, [term]) if sizes[part] >= _WORTH_A_NAME}
    named: set[Term] = set()
    for part in graph:
        depths[part] = nesting.depth(part, depths)
        # The steps take up depth of their own. A choice of action stays where it is, since it gives the label.
        is_deep = depths[part] > nesting.deepest / 2 and part.operation not in ("where", "step")
        # Some databases cannot hold a condition in a column.
        if part.operation in ("column", *AS_OPERAND) or (
            (part in repeated or is_deep) and part.operation not in CONDITIONS
        ):
            named.add(part)
            depths[part] = 0
    return in_steps(graph, named)


def _add_parts(term: Term, graph: dict[Term, Counter[Term]]) -> None:
    """Add the term and all its subexpressions to `graph`, operands first.

    `graph` maps each to a count of how many times its SQL repeats each of its operands.
    """
    if term in graph:
        return
    # Each branch of a CASE tests the operand, and that of a ramp also computes with it.
    copies = _branch_count(term) * (2 if term.operation == "ramp" else 1)
    times_written: Counter[Term] = Counter()
    for operand in _written_operands(term):
        _add_parts(operand, graph)
        times_written[operand] += copies
    graph[term] = times_written


def _written_operands(term: Term) -> Sequence[Term]:
    """Return the operands that the term's SQL is built from. A condition or a segment lookup has none.

    Those two read their columns themselves.
    """
    return () if term.operation in AS_OPERAND else term.operands


def _branch_count(term: Term) -> int:
    """Return about how many CASE branches the term's own SQL has: one for each threshold, knot or label, or else 1."""
    if term.operation == "by label":
        return len(term.value.labels) + 1
    return len(term.value[0]) if term.operation in ("step", "ramp") else 1
