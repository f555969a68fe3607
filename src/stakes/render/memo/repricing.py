"""The costs as formulas on editable inputs, which price fixed decisions from their sums alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from stakes.core import expression
from stakes.core.costs import Component, Parameter
from stakes.core.expression import Call, Expression, Monomial, Name
from stakes.core.numbers import Number, figure
from stakes.core.results import Findings, PolicyResult
from stakes.render.answer.standing import as_label
from stakes.render.wording.naming import cost_name

# Multiplying out a product of more per-case factors than this could give a formula too long for a cell.
_HIGHEST_DEGREE = 6

Terms = dict[Monomial, Expression]


@dataclass(frozen=True)
class Input:
    """`kind` is `parameter`, `cell`, `multiplier` or `fixed`. `value` is None for a cost that was left unstated.

    `name` is what a sentence calls it, and `label` stands beside its box. `holds` are the values between which it can
    move alone before tuning again is worth it, where those are known. `stated_range` is a parameter's own low and high.
    """

    kind: str
    name: str
    value: Fraction | None
    note: str = ""
    holds: tuple[Number, Number] | None = None
    stated_range: tuple[Fraction, Fraction] | None = None

    @property
    def label(self) -> str:
        return as_label(self.name)


@dataclass(frozen=True)
class Part:
    """A component of a cell, with the position of the input that sets or scales it, if it has its own."""

    component: Component
    input: int | None


@dataclass(frozen=True)
class Price:
    """What one unit of a sum is worth, as the user stated it: a profit in a table of profits.

    Each `Name` in `formula` is the position of an input. `term` is a position in the cost terms.
    """

    action: int
    outcome: int
    term: int
    formula: Expression


class Repricing:
    """`locked` are the parameters that act on each case by itself, so that no sum can price another value."""

    def __init__(self, findings: Findings) -> None:
        self.costs = costs = findings.costs
        self._positive = findings.positive
        self.cost_terms: Sequence[Monomial] = costs.cost_terms if costs.columns else [()]
        self._columns = frozenset(costs.columns)
        self._stated = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
        trees = [costs.stated(a, y) for a, y in costs.positions()]
        used, tied = ({name for tree in trees for name in find(tree)} for find in (expression.names, self._tied_names))
        self.locked = [name for name in costs.parameters if name in tied]
        self.inputs: list[Input] = []
        self._leeway = {each.parameter: each for each in findings.leeway if findings.leeway_retuned}
        self._parameters = {name: self._add(self._parameter(name)) for name in costs.parameters if name in used - tied}
        self.parts = {(a, y): [self._part(a, y, each) for each in costs.cells[a][y]] for a, y in costs.positions()}
        self.prices = [price for a, y in costs.positions() for price in self._prices(a, y)]
        self._fixed: dict[tuple[str | None, Fraction], int] = {}
        for policy in findings.policies:
            if policy.fixed_cost and (key := (policy.model, Fraction(policy.fixed_cost))) not in self._fixed:
                self._fixed[key] = self._add(Input("fixed", f"the fixed cost of {policy.model}", key[1], "paid once"))

    def fixed_input(self, policy: PolicyResult) -> int | None:
        return self._fixed.get((policy.model, Fraction(policy.fixed_cost)))

    def term_name(self, term: int) -> str:
        return " * ".join(map(expression.written, self.cost_terms[term]))

    def name_of(self, name: str) -> str:
        """What the answer calls a cell or a parameter. A parameter without a label goes by its own name."""
        parameter = self.costs.parameters.get(name)
        is_a_cell = self.costs.shorthand and name in (self.costs.cell_name(*at) for at in self.costs.positions())
        if parameter and not parameter.label and not is_a_cell:
            return name
        return cost_name(self.costs, name, self._positive)

    def stated_as(self, component: Component) -> str:
        """A part of a cell as the user wrote it or, if it is just one parameter, what that is called."""
        return (
            self.name_of(component.tree.text)
            if isinstance(component.tree, Name) and component.tree.text in self.costs.parameters
            else component.text
        )

    def _add(self, entry: Input) -> int:
        self.inputs.append(entry)
        return len(self.inputs) - 1

    def _parameter(self, name: str) -> Input:
        each = self.costs.parameters[name]
        ends = None if each.low is None or each.high is None else (each.low, each.high)
        span = ends and f"from {figure(ends[0], 12)} to {figure(ends[1], 12)}"
        parts = (part for row in self.costs.cells for cell in row for part in cell)
        is_in_formula = any(name in expression.names(x.tree) and not isinstance(x.tree, Name) for x in parts)
        alias = f'"{name}" in the formulas' if is_in_formula and self.name_of(name) != name else None
        note = "; ".join(filter(None, ["not stated" if each.value is None else None, alias, span, each.source]))
        return Input("parameter", self.name_of(name), each.value, note, self._holds(name), ends)

    def _holds(self, name: str, part: Fraction | None = None) -> tuple[Number, Number] | None:
        """Of a parameter or a cell; or of one part of a cell, which may move as far as the whole."""
        leeway, stated = self._leeway.get(name), self.costs.parameters.get(name, Parameter(None))
        if leeway is None:
            return None
        low, high = (
            stated.low if leeway.low is None else leeway.low,
            stated.high if leeway.high is None else leeway.high,
        )
        shift = 0 if part is None else part - leeway.value
        return None if low is None or high is None else (low + shift, high + shift)

    def _tied_names(self, tree: Expression) -> Iterator[str]:
        if isinstance(tree, Call) and (degree := expression.degree(tree, self._columns)):
            if tree.function == "+" or (tree.function == "*" and degree <= _HIGHEST_DEGREE):
                for operand in tree.operands:
                    yield from self._tied_names(operand)
            else:
                yield from expression.names(tree)

    def _part(self, action: int, outcome: int, component: Component) -> Part:
        costs, names = self.costs, set(expression.names(component.tree))
        cell = costs.cell_name(action, outcome)
        label = f"{self.name_of(cell)} ({component.name})" if component.name else self.name_of(cell)
        if not names and isinstance(value := expression.substitute(component.tree, {}), Fraction):
            holds = None if costs.mentions(action, outcome, self._columns) else self._holds(cell, value)
            return Part(component, self._add(Input("cell", label, value, holds=holds)))
        if names & self._columns and not names & self._parameters.keys():
            holds = self._holds(cell) if len(costs.cells[action][outcome]) == 1 else None
            note = f"times ({component.text})"
            return Part(component, self._add(Input("multiplier", label, Fraction(1), note, holds)))
        return Part(component, None)

    def _prices(self, action: int, outcome: int) -> list[Price]:
        pieces: list[tuple[Monomial, Expression]] = []
        for part in self.parts[action, outcome]:
            terms = self._terms(part.component.tree)
            if part.input is not None:
                own = Name(str(part.input))
                scaled = self.inputs[part.input].kind == "multiplier"
                terms = {term: _joined("*", own, x) for term, x in terms.items()} if scaled else {(): own}
            pieces += terms.items()
        return [Price(action, outcome, self.cost_terms.index(term), x) for term, x in _gathered(pieces).items()]

    def _terms(self, tree: Expression) -> Terms:
        """As `expression.expand`, but the coefficients stay formulas."""
        names = set(expression.names(tree))
        if not names & self._columns:
            return {(): self._on_inputs(tree)}
        if not isinstance(tree, Call) or not names & self._parameters.keys():
            return dict(expression.expand(expression.substitute(tree, self._stated)))
        terms, *others = map(self._terms, tree.operands)
        for other in others:
            if tree.function == "+":
                terms = _gathered([*terms.items(), *other.items()])
            else:
                pairs = [(left, right) for left in terms.items() for right in other.items()]
                terms = _gathered([(tuple(sorted(s + t, key=repr)), _joined("*", a, b)) for (s, a), (t, b) in pairs])
        return terms

    def _on_inputs(self, tree: Expression) -> Expression:
        if isinstance(tree, Name):
            return Name(str(self._parameters[tree.text])) if tree.text in self._parameters else self._stated[tree.text]
        return tree if isinstance(tree, Fraction) else Call(tree.function, tuple(map(self._on_inputs, tree.operands)))


def _gathered(pieces: Sequence[tuple[Monomial, Expression]]) -> Terms:
    terms: Terms = {}
    for term, formula in pieces:
        terms[term] = _joined("+", terms[term], formula) if term in terms else formula
    return terms


def _joined(function: str, left: Expression, right: Expression) -> Expression:
    if function == "*" and Fraction(1) in (left, right):
        return right if left == 1 else left
    earlier = left.operands if isinstance(left, Call) and left.function == function else (left,)
    return Call(function, (*earlier, right))


def tidied(total: float) -> float:
    """A threshold's sum without the noise of adding floats, as the policies' sums already are."""
    return total if total.is_integer() else float(f"{total:.14g}")
