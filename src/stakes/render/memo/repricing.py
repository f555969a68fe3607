"""This module turns the costs into formulas on editable inputs, which price fixed decisions from their sums alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from stakes.core import expression
from stakes.core.costs import Component, Parameter
from stakes.core.expression import Call, Expression, Monomial, Name
from stakes.core.numbers import Number, figure
from stakes.core.results import Findings, PolicyResult
from stakes.render.wording.naming import cost_label, cost_name

# Multiplying out a product of more per-case factors than this could give a formula too long for a cell.
_HIGHEST_DEGREE = 6

# A cost multiplied out: for each product of columns, the formula of its coefficient.
Terms = dict[Monomial, Expression]


@dataclass(frozen=True)
class Input:
    """One number that the reader can edit in the page or the workbook.

    Attributes:
        kind: "parameter", "cell", "multiplier" or "fixed".
        name: What a sentence calls it.
        label: The label beside its box, such as "Cost of a miss".
        value: Its stated value. None for a cost that was left unstated.
        note: The remark beside its box.
        holds: The values between which it can move alone before tuning again is worth it, where those are known.
        stated_range: A parameter's own low and high.
    """

    kind: str
    name: str
    label: str
    value: Fraction | None
    note: str = ""
    holds: tuple[Number, Number] | None = None
    stated_range: tuple[Fraction, Fraction] | None = None


@dataclass(frozen=True)
class Part:
    """One component of a cell of the costs, with the position of the input that sets or scales it, if it has one."""

    component: Component
    input: int | None


@dataclass(frozen=True)
class Price:
    """What one unit of a cell's count or sum is worth, with the user's sign: a profit in a table of profits.

    Each `Name` in `formula` is the position of an input. `term` is a position in the cost terms.
    """

    action: int
    outcome: int
    term: int
    formula: Expression


class Repricing:
    """The editable inputs of the costs, and the formulas that price each cell's sums from them.

    `parts` has each cell's components, by action and outcome. `locked` names the parameters that act on each case by
    itself, so that no sum can price another value of them. `score_prices` has the formula of each score's price.
    """

    def __init__(self, findings: Findings) -> None:
        """Work out which numbers in the costs a report's reader can edit, and the formulas that price each (action,
        outcome) from them.
        """
        self.costs = costs = findings.costs
        self._positive = findings.positive
        self.cost_terms: Sequence[Monomial] = costs.cost_terms if costs.columns else [()]
        self._columns = frozenset(costs.columns)
        self._stated = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
        trees = [costs.stated(a, y) for a, y in costs.positions()]
        used, tied = (
            {name for tree in trees for name in find(tree)} for find in (expression.names, self._locked_names)
        )
        used |= {name for price in costs.prices.values() for name in expression.names(price)}
        self.locked = [name for name in costs.parameters if name in tied]
        self.inputs: list[Input] = []
        self._leeway = {each.parameter: each for each in findings.leeway if findings.leeway_retuned}
        self._parameters = {
            name: self._add(self._parameter_input(name)) for name in costs.parameters if name in used - tied
        }
        self.parts = {(a, y): [self._part(a, y, each) for each in costs.cells[a][y]] for a, y in costs.positions()}
        self.prices = [price for a, y in costs.positions() for price in self._prices(a, y)]
        self.score_prices = {column: self._on_inputs(price) for column, price in costs.prices.items()}
        self._fixed: dict[tuple[str | None, Fraction], int] = {}
        for policy in findings.policies:
            if policy.fixed_cost and (key := (policy.model, Fraction(policy.fixed_cost))) not in self._fixed:
                name, label = f"the fixed cost of {policy.model}", f"Fixed cost of {policy.model}"
                self._fixed[key] = self._add(Input("fixed", name, label, key[1], "paid once"))

    def fixed_input(self, policy: PolicyResult) -> int | None:
        """Return the index in `inputs`, the numbers that a reader can edit, of the policy's fixed cost. None if it has
        none.
        """
        return self._fixed.get((policy.model, Fraction(policy.fixed_cost)))

    def term_name(self, term: int) -> str:
        """Return the product of columns at index `term` of the cost terms as text, such as "amount * rate"."""
        return " * ".join(map(expression.written, self.cost_terms[term]))

    def name_of(self, name: str) -> str:
        """Return what a sentence calls a cell or a parameter of the costs, such as "the cost of a miss" for `fn`.

        A parameter without a label goes by its own name.
        """
        return name if self._has_no_other_name(name) else cost_name(self.costs, name, self._positive)

    def label_of(self, name: str) -> str:
        """Return the label beside the box of a cell or a parameter, such as "Cost of a miss"."""
        return name if self._has_no_other_name(name) else cost_label(self.costs, name, self._positive)

    def _has_no_other_name(self, name: str) -> bool:
        """Return whether `name` is a cost parameter that must be shown by that name, since it has no label and is not
        one of `tp`, `fp`, `fn` and `tn`.
        """
        parameter = self.costs.parameters.get(name)
        is_a_cell = self.costs.shorthand and name in (self.costs.cell_name(*at) for at in self.costs.positions())
        return parameter is not None and not parameter.label and not is_a_cell

    def stated_as(self, component: Component) -> str:
        """Return the text of one component of a cost as the user wrote it or, if it is just one parameter, that
        parameter's display name.
        """
        return (
            self.name_of(component.tree.text)
            if isinstance(component.tree, Name) and component.tree.text in self.costs.parameters
            else component.text
        )

    def _add(self, entry: Input) -> int:
        """Add a number that the reader can edit to `inputs`, and return its index there."""
        self.inputs.append(entry)
        return len(self.inputs) - 1

    def _parameter_input(self, name: str) -> Input:
        """Return the editable `Input` for a parameter of the costs, with its label, value, and a note on its range and
        source.
        """
        each = self.costs.parameters[name]
        ends = None if each.low is None or each.high is None else (each.low, each.high)
        span = ends and f"from {figure(ends[0], 12)} to {figure(ends[1], 12)}"
        parts = (part for row in self.costs.cells for cell in row for part in cell)
        is_in_formula = any(name in expression.names(x.tree) and not isinstance(x.tree, Name) for x in parts)
        alias = f'"{name}" in the formulas' if is_in_formula and self.name_of(name) != name else None
        note = "; ".join(filter(None, ["not stated" if each.value is None else None, alias, span, each.source]))
        return Input(
            "parameter", self.name_of(name), self.label_of(name), each.value, note, self._leeway_range(name), ends
        )

    def _leeway_range(self, name: str, part: Fraction | None = None) -> tuple[Number, Number] | None:
        """Return the (low, high) within which the cost `name` can move before tuning the rule again pays, or None if
        unknown.

        `part` is the value of one component of that cost. The range is then shifted to be that component's.
        """
        leeway, stated = self._leeway.get(name), self.costs.parameters.get(name, Parameter(None))
        if leeway is None:
            return None
        low = stated.low if leeway.low is None else leeway.low
        high = stated.high if leeway.high is None else leeway.high
        shift = 0 if part is None else part - leeway.value
        return None if low is None or high is None else (low + shift, high + shift)

    def _locked_names(self, tree: Expression) -> Iterator[str]:
        """Yield the names in a cost formula that cannot be factored out of its sum over cases, as in min(amount, cap).

        A report holds only sums, so a parameter among them cannot be edited there.
        """
        if isinstance(tree, Call) and (degree := expression.degree(tree, self._columns)):
            if tree.function == "+" or (tree.function == "*" and degree <= _HIGHEST_DEGREE):
                for operand in tree.operands:
                    yield from self._locked_names(operand)
            else:
                yield from expression.names(tree)

    def _part(self, action: int, outcome: int, component: Component) -> Part:
        """Return one component of the cost of (`action`, `outcome`), paired with the index of an editable input added
        for it.

        A constant gets an input for its value, and a formula on columns with no editable parameter gets a multiplier.
        For any other the index is None.
        """
        costs, names = self.costs, set(expression.names(component.tree))
        cell = costs.cell_name(action, outcome)
        which = f" ({component.name})" if component.name else ""
        name, label = self.name_of(cell) + which, self.label_of(cell) + which
        if not names and isinstance(value := expression.substitute(component.tree, {}), Fraction):
            holds = None if costs.mentions(action, outcome, self._columns) else self._leeway_range(cell, value)
            return Part(component, self._add(Input("cell", name, label, value, holds=holds)))
        if names & self._columns and not names & self._parameters.keys():
            holds = self._leeway_range(cell) if len(costs.cells[action][outcome]) == 1 else None
            note = f"times ({component.text})"
            return Part(component, self._add(Input("multiplier", name, label, Fraction(1), note, holds)))
        return Part(component, None)

    def _prices(self, action: int, outcome: int) -> list[Price]:
        """Return the cost of (`action`, `outcome`) as a list of unit prices, each a formula on the editable inputs.

        For 25 + rate * amount there are two: one to multiply the count of cases, and one the sum of amount.
        """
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
        """Multiply out a cost formula into {product of columns: formula of its coefficient}.

        The constant term has the key (). Editable parameters stay as variables in the coefficients.
        """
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
        """Return a formula in which each editable parameter is renamed to its index in `inputs`, and any other is
        replaced by its stated value.
        """
        if isinstance(tree, Name):
            return Name(str(self._parameters[tree.text])) if tree.text in self._parameters else self._stated[tree.text]
        return tree if isinstance(tree, Fraction) else Call(tree.function, tuple(map(self._on_inputs, tree.operands)))


def _gathered(pieces: Sequence[tuple[Monomial, Expression]]) -> Terms:
    """Collect like terms: turn (product of columns, coefficient formula) pairs into a dictionary, adding the formulas
    of equal products.
    """
    terms: Terms = {}
    for term, formula in pieces:
        terms[term] = _joined("+", terms[term], formula) if term in terms else formula
    return terms


def _joined(function: str, left: Expression, right: Expression) -> Expression:
    """Return the expression tree for `left` + `right` or `left` * `right`, as `function` is "+" or "*".

    A factor of 1 is dropped, and a `left` that is already such a sum or product is extended rather than nested.
    """
    if function == "*" and Fraction(1) in (left, right):
        return right if left == 1 else left
    earlier = left.operands if isinstance(left, Call) and left.function == function else (left,)
    return Call(function, (*earlier, right))


def tidied(total: float) -> float:
    """Round a sum to 14 significant digits, to remove the noise of adding floats. A whole number is unchanged."""
    return total if total.is_integer() else float(f"{total:.14g}")
