"""These functions help to work out a repeated part of a formula just once, under a name.

Spark and SQL each choose which parts get one.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import TypeVar

Part = TypeVar("Part", bound=Hashable)
# For each part of a formula, how many times each of its operands is written in it. Operands come before their parts.
Graph = Mapping[Part, Counter[Part]]


def repeated_parts(graph: Graph[Part], roots: Iterable[Part]) -> set[Part]:
    """Return the subexpressions that occur more than once, as operands or among the whole formulas in `roots`.

    `graph` maps each subexpression to a count of how many times it has each of its operands.
    """
    uses = Counter(roots)
    for operands in graph.values():
        uses.update(operands)
    return {part for part, count in uses.items() if count > 1}


def in_steps(graph: Graph[Part], named: Container[Part]) -> list[list[Part]]:
    """Group the `named` subexpressions into the fewest stages such that each depends only on earlier stages.

    `graph` maps each subexpression to its operands, and lists operands first.
    """
    steps: dict[int, list[Part]] = defaultdict(list)
    steps_needed: dict[Part, int] = {}
    for part, operands in graph.items():
        steps_needed[part] = max((steps_needed[operand] for operand in operands), default=0)
        if part in named:
            steps[steps_needed[part]].append(part)
            steps_needed[part] += 1
    return [steps[number] for number in sorted(steps)]
