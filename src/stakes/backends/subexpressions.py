"""Working out a repeated part of a formula once, under a name. Spark and SQL each choose which parts get one."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import TypeVar

Part = TypeVar("Part", bound=Hashable)
# Every part, after its operands, with the number of times that its text holds each of them.
Graph = Mapping[Part, Counter[Part]]


def repeated_parts(graph: Graph[Part], roots: Iterable[Part]) -> set[Part]:
    """Those that are written more than once, in other parts or as a whole formula."""
    uses = Counter(roots)
    for operands in graph.values():
        uses.update(operands)
    return {part for part, count in uses.items() if count > 1}


def in_steps(graph: Graph[Part], named: Container[Part]) -> list[list[Part]]:
    """The named parts in the fewest steps such that each reads only the names of earlier steps."""
    steps: dict[int, list[Part]] = defaultdict(list)
    steps_needed: dict[Part, int] = {}
    for part, operands in graph.items():
        steps_needed[part] = max((steps_needed[operand] for operand in operands), default=0)
        if part in named:
            steps[steps_needed[part]].append(part)
            steps_needed[part] += 1
    return [steps[number] for number in sorted(steps)]
