"""Which parts of a long or deep formula get a name, so that each is worked out once and none is nested too far."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stakes.core.terms import Term

CONDITIONS = frozenset({">=", ">", "==", "and", "or"})
_CASES = frozenset({"where", "step", "ramp"})
# Written out in full, a term of more nodes than this has its repeated parts named instead.
_MOST_INLINE_NODES = 4_000
_WORTH_A_NAME = 6


@dataclass(frozen=True)
class Nesting:
    """How deep a formula may go, after room is left for the decision around it and for the user's query.

    `levels` says, for each operation, how much deeper each of its operands lies.
    """

    deepest: int
    levels: Mapping[str, Sequence[int]]

    def depth(self, term: Term, depths: Mapping[Term, int]) -> int:
        levels = list(self.levels.get(term.operation, [0] * len(term.operands)))
        if term.operation == "where" and term.operands[2].operation in _CASES:
            levels[2] = 0  # It becomes further branches of the same CASE.
        return max((level + depths[x] for level, x in zip(levels, term.operands, strict=True)), default=0)


def named_parts(term: Term, nesting: Nesting) -> list[list[Term]]:
    """Steps, each of which reads only those before it; the first reads the columns. Empty if the term fits inline."""
    sizes: dict[Term, int] = {}
    uses: Counter[Term] = Counter()
    depths: dict[Term, int] = {}
    _measure(term, sizes, uses)
    for part in sizes:  # Operands come before the terms that use them.
        depths[part] = nesting.depth(part, depths)
    if sizes[term] <= _MOST_INLINE_NODES and depths[term] <= nesting.deepest:
        return []
    steps: dict[int, list[Term]] = {}
    ready_at: dict[Term, int] = {}
    for part, size in sizes.items():
        ready_at[part] = max((ready_at[x] for x in part.operands), default=0)
        depths[part] = nesting.depth(part, depths)
        is_repeated = uses[part] > 1 and size >= _WORTH_A_NAME
        # The steps take up depth of their own. A choice of action stays where it is, since it gives the label.
        is_deep = depths[part] > nesting.deepest / 2 and part.operation not in ("where", "step")
        # Some databases cannot hold a condition in a column.
        if part.operation == "column" or ((is_repeated or is_deep) and part.operation not in CONDITIONS):
            ready_at[part], depths[part] = ready_at[part] + 1, 0
            steps.setdefault(ready_at[part], []).append(part)
    return [steps[number] for number in sorted(steps)]


def _measure(term: Term, sizes: dict[Term, int], uses: Counter[Term]) -> int:
    """The number of nodes in the term, written out in full."""
    if term not in sizes:
        pieces = len(term.value[0]) if term.operation in ("step", "ramp") else 1
        copies = 2 * pieces if term.operation == "ramp" else pieces
        for operand in term.operands:
            uses[operand] += copies
        sizes[term] = pieces + copies * sum(_measure(operand, sizes, uses) for operand in term.operands)
    return sizes[term]
