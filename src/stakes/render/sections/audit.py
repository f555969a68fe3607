"""These sections let a reader check the arithmetic from the costs and counts to each policy's total.

Each cell is shown with enough digits that working it out by hand gives the total that is printed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core.costs import CostTable
from stakes.core.expression import Call, Monomial, names, written
from stakes.core.numbers import Number, amount, figure, in_full, percent, plain
from stakes.core.results import Findings, PolicyResult
from stakes.core.results.findings import PolicySums
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.words import capital
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice
from stakes.render.wording.scale import scale_of

ORIENTATION = "Rows are decisions and columns are actual outcomes."
_MOST_ACCOUNTS = 8
# Sums are kept to this many digits, so showing more cannot make a calculation add up.
_MOST_DIGITS = 14
_FEWEST_DIGITS, _PRICE_DIGITS = 7, 12
# A price with a larger denominator is written as a decimal, even if that is not exact.
_LARGEST_DENOMINATOR = 10_000


def _matrix(costs: CostTable, text: Callable[[int, int], str]) -> TextTable:
    """Return a table of actions by outcomes. `text` gives each cell from the positions of its action and outcome."""
    outcomes = range(len(costs.outcomes))
    rows = [[action, *(text(a, y) for y in outcomes)] for a, action in enumerate(costs.actions)]
    return TextTable(["Decision \\ actual", *costs.outcomes], rows)


def costs_section(costs: CostTable) -> Section:
    """Return the section that shows the costs as stated, with their parameters, fixed costs and omissions."""
    voice = Voice(costs)

    def cell(action: int, outcome: int) -> str:
        """Return the cost of one (action, outcome) as the user wrote it, with its components joined by "+"."""
        components = costs.cells[action][outcome]
        return " + ".join(x.text if x.name in (None, x.text) else f"{x.text} ({x.name})" for x in components)

    unit = f"In {costs.unit}" if costs.unit else "No unit is stated, so these may be relative weights"
    blocks: list[Block] = [f"{ORIENTATION} {unit}{f'; {costs.scope}' if costs.scope else ''}.", _matrix(costs, cell)]
    notes = []
    for name, parameter in costs.parameters.items():
        value = "is varied" if parameter.value is None else f"= {figure(parameter.value, 12)}"
        bounds = "" if parameter.low is None else f", from {figure(parameter.low, 12)} to {figure(parameter.high, 12)}"
        named = f"{name} ({parameter.label})" if parameter.label else name
        notes.append(f"{named} {value}{bounds}" + (f" (source: {parameter.source})" if parameter.source else ""))
    notes += [f"Fixed cost of {model}, added once: {voice.money(cost)}" for model, cost in costs.fixed_costs.items()]
    notes += [f"Left out on purpose: {item}" for item in costs.omitted]
    return Section(f"The {voice.noun}s", [*blocks, Bullets(notes)] if notes else blocks)


def account_blocks(costs: CostTable, policy: PolicyResult, sums: PolicySums | None = None) -> list[Block]:
    """Return a table of count times cost for each action and outcome of a policy, and a sentence with its total cost.

    `sums` has the policy's sums of the columns that the costs use. With it, the arithmetic of each cost that varies by
    case is listed too.
    """
    voice = Voice(costs)
    cells = dict(zip(costs.positions(), policy.cells, strict=True))

    def product(action: int, outcome: int) -> str:
        """Return count times cost for one (action, outcome) as text, such as "40 x 25 = 1,000", with "?" for what is
        unknown.

        A cost that varies by case gives only the count and the total.
        """
        cell = cells[action, outcome]
        if cell.unit_cost is None:
            if cell.count is None or cell.cost is None:
                return f"{'?' if cell.count is None else figure(cell.count, 7)} x ?"
            return f"{_cases(cell.count)}: {in_full(voice.signed(cell.cost))}"
        price = Fraction(voice.signed(cell.unit_cost))
        if cell.count is None or cell.cost is None:
            return f"? x {figure(price, 12)} = {'?' if cell.cost is None else in_full(voice.signed(cell.cost))}"
        return working([Product(price, cell.count)], voice.signed(cell.cost))

    blocks: list[Block] = [_matrix(costs, product)]
    if sums and (lines := list(_per_case_workings(costs, policy, sums))):
        blocks.append(Bullets(lines))
    for charge in (x for x in policy.charges if x.score is not None):
        price = Product(costs.price_of(str(charge.score)), charge.cases or 0)
        blocks.append(f"{capital(charge.name)}: {working([price], charge.cost)}.")
    if policy.total_cost is not None:
        extras = {"fixed cost": policy.fixed_cost, **{x.name: x.cost for x in policy.charges}}
        added = "".join(f", {voice.either('with', 'after')} {in_full(x)} {name}" for name, x in extras.items() if x)
        each = (
            ""
            if policy.cases is None
            else f"; over {figure(policy.cases)} cases, {voice.value(policy.cost_per_case)} each"
        )
        unit = f" {costs.unit}" if costs.unit else ""
        blocks.append(f"Total {in_full(voice.signed(policy.total_cost))}{unit}{added}{each}.")
    return blocks


def _cases(count: Number) -> str:
    """Return a count to seven digits with its noun, such as "1 case" or "12.5 cases"."""
    return f"{figure(count, 7)} case{'' if count == 1 else 's'}"


def _per_case_workings(costs: CostTable, policy: PolicyResult, sums: PolicySums) -> Iterator[str]:
    """Yield a line of arithmetic for each (action, outcome) whose cost varies by case, such as "pay, fraud: 3 x 25 +
    0.6 x 1,500 (amount over 3 cases) = 975".

    The sums are withheld where they could give single cases away.
    """
    voice = Voice(costs)
    for (action, outcome), cell in zip(costs.positions(), policy.cells, strict=True):
        if cell.unit_cost is not None or not cell.count or cell.cost is None:
            continue
        sum_of = dict(zip(costs.cost_terms, sums[action][outcome], strict=True))
        prices = {term: Fraction(voice.signed(x)) for term, x in costs.expanded[action][outcome].items() if x}
        products = [Product(prices.pop(()), cell.count)] if () in prices else []
        name = f"{cell.action}, {cell.actual}"
        # A single sum follows from the cell's total anyway, but several sums would reveal more about each case.
        if len(prices) > 1 and cell.count < HIDDEN_AMONG:
            yield f"{name}: too few cases to show their sums without giving them away."
            continue
        for position, (term, price) in enumerate(prices.items()):
            label = term_name(term, costs.columns) + ("" if position else f" over {_cases(cell.count)}")
            products.append(Product(price, sum_of[term] or 0.0, label))
        if products:
            yield f"{name}: {working(products, voice.signed(cell.cost))}"


def is_from_rates(policy: PolicyResult) -> bool:
    """Return whether the policy was given only as rates, such as sensitivity and specificity, with no counts of cases.

    Its `Findings.sums` are then shares of the cases.
    """
    return all(cell.count is None for cell in policy.cells)


def _share_blocks(findings: Findings, policy: PolicyResult) -> list[Block]:
    """Return a table of share of the cases times cost for each action and outcome, and a sentence with the cost per
    case.

    It is for a policy that is known only from rates.
    """
    costs, voice = findings.costs, Voice(findings.costs)

    def product(action: int, outcome: int) -> str:
        """Return share times cost for one (action, outcome) as text, such as "4% x 25 = 1", with "?" for an unknown
        cost.
        """
        share = findings.sums[policy.name][action][outcome][0] or 0.0
        each = policy.cells[action * len(costs.outcomes) + outcome].unit_cost
        if each is None:
            return f"{figure(100 * share, 7)}% x ?"
        return f"{figure(100 * share, 7)}% x {figure(voice.signed(each), 12)} = {in_full(share * voice.signed(each))}"

    blocks: list[Block] = [_matrix(costs, product)]
    if policy.cost_per_case is not None:
        unit = f" {costs.unit}" if costs.unit else ""
        fixed = f"{in_full(policy.fixed_cost)} fixed cost spread over {figure(findings.volume)} cases"
        added = f", {voice.either('with', 'after')} {fixed}" if policy.fixed_cost else ""
        blocks.append(f"In all, {in_full(voice.signed(policy.cost_per_case))}{unit} a case{added}.")
    return blocks


def _count_blocks(findings: Findings, policy: PolicyResult) -> list[Block]:
    """Return a policy's table of count times cost, and a sentence with its total.

    If the answer states money for another number of cases, such as a day's, one more sentence scales the total to that.
    """
    scale, voice, sums = scale_of(findings), Voice(findings.costs), findings.sums.get(policy.name)
    cost, total, cases = scale.cost(policy), policy.total_cost, policy.cases
    if not cases or scale.cases in (None, 1, cases) or cost is None or total is None:
        return account_blocks(findings.costs, policy, sums)
    # A fixed cost is paid for the whole volume, so it is no part of what the judged cases cost.
    total -= policy.fixed_cost
    judged = replace(policy, total_cost=total, cost_per_case=total / cases, fixed_cost=Fraction(0))
    fixed = (
        f", and {voice.either('with', 'after')} {in_full(policy.fixed_cost)} fixed cost" if policy.fixed_cost else ""
    )
    factor = f"{figure(scale.cases, 7)} / {figure(cases, 7)}"
    step = f"Times {factor}{fixed}, that is {voice.money(voice.signed(cost))} {scale.words}."
    return [*account_blocks(findings.costs, judged, sums), step]


def account_sections(findings: Findings) -> list[Section]:
    """Return sections that show how a total cost adds up, as count times cost for each action and outcome.

    There is one for the chosen or recommended policy and, in `compare`, for the cheapest other models, up to eight in
    all.
    """
    shown = [findings[findings.described]] if findings.described else []
    if findings.command == "compare":
        models = [each for each in findings.policies if each.model and each not in shown]
        shown += sorted(models, key=lambda each: getattr(each, findings.ranked_by) or 0)
    noun = Voice(findings.costs).noun
    return [
        Section(f"Share x {noun}: {policy.name}", [ORIENTATION, *_share_blocks(findings, policy)])
        if is_from_rates(policy)
        else Section(f"Count x {noun}: {policy.name}", [ORIENTATION, *_count_blocks(findings, policy)])
        for policy in shown[:_MOST_ACCOUNTS]
    ]


@dataclass(frozen=True)
class Product:
    """One multiplication in a cell's arithmetic: `price` times `size`.

    The size is a count of cases or, if there is a `label`, the sum of the cost term with that label.
    """

    price: Fraction
    size: Number
    label: str | None = None


def working(products: Sequence[Product], total: Number) -> str:
    """Return the sum of `products` written out as an equation, such as "3 x 25 + 0.6 x 1,500 (amount over 3 cases) =
    975".

    Its figures get enough digits to give the printed `total` when worked by hand.
    """
    digits = next((n for n in range(_FEWEST_DIGITS, _MOST_DIGITS) if _adds_up(products, n, total)), _MOST_DIGITS)
    first, *rest = products
    text = _product_text(first, first.price, digits)
    for product in rest:
        text += f" {'-' if product.price < 0 else '+'} {_product_text(product, abs(product.price), digits)}"
    return f"{text} = {in_full(total)}"


def _product_text(product: Product, price: Fraction, digits: int) -> str:
    """Return one multiplication as text: "3 x 25" for a count, or "0.6 x 1,500 (amount)" for a column's sum.

    `price` is shown in place of the product's own, and the count or sum gets `digits` significant digits.
    """
    size = _size_text(product, digits)
    return (
        f"{size} x {_price_text(price)}"
        if product.label is None
        else f"{_price_text(price)} x {size} ({product.label})"
    )


def _size_text(product: Product, digits: int) -> str:
    """Return the quantity that a price multiplies, a count of cases or a column's sum, as text to `digits` significant
    digits.

    A sum keeps its cents however large it is.
    """
    to_the_cent = len(f"{abs(float(product.size)):.0f}") + 2
    return figure(product.size, max(digits, to_the_cent) if product.label else digits)


def _price_text(price: Fraction) -> str:
    """Return a price as a decimal or, if that would not be exact and its denominator is at most 10,000, as a fraction
    such as 1/3.
    """
    decimal = figure(price, _PRICE_DIGITS)
    return decimal if _printed_value(decimal) == price or price.denominator > _LARGEST_DENOMINATOR else str(price)


def _adds_up(products: Sequence[Product], digits: int, total: Number) -> bool:
    """Return whether the products, as printed to `digits` digits, work out by hand to the printed total."""
    by_hand = sum(
        (_printed_value(_price_text(each.price)) * _printed_value(_size_text(each, digits)) for each in products),
        Fraction(0),
    )
    return in_full(by_hand) == in_full(total)


def _printed_value(text: str) -> Fraction:
    """Return the exact value of a figure as it is printed."""
    return Fraction(text.replace(",", ""))


def term_name(term: Monomial, columns: Sequence[str]) -> str:
    """Return a product of columns from a cost formula as text, such as "amount * rate", in the order of `columns`."""
    return written(Call("*", tuple(sorted(term, key=lambda factor: columns.index(next(names(factor)))))))


def judged_policy_sections(costs: CostTable, policy: PolicyResult, sums: PolicySums | None) -> list[Section]:
    """Return the sections that show one policy of a result by itself: its figures, and then its arithmetic."""
    voice, metrics = Voice(costs), policy.metrics
    noun, saving = voice.noun.capitalize(), voice.saving.capitalize()
    figures = {
        "Threshold": "-" if policy.threshold is None else plain(policy.threshold),
        "Cases": figure(policy.cases),
        noun: voice.value(policy.total_cost),
        "95% interval": voice.interval(policy.low, policy.high),
        "Per case": voice.value(policy.cost_per_case),
        **{f"{saving} against {each.against}": amount(each.total) for each in policy.savings},
        "Flagged": percent(metrics.flag_rate),
        "Sensitivity": percent(metrics.sensitivity),
        "Specificity": percent(metrics.specificity),
        "Precision": percent(metrics.precision),
    }
    table = TextTable(["Figure", "Value"], [[name, value] for name, value in figures.items() if value != "-"])
    rule: list[Block] = [f"Rule: {policy.description}."] if policy.description else []
    summary = Section(f"Policy {policy.label or policy.name}", [*rule, table])
    if is_from_rates(policy):
        return [summary]
    return [summary, Section(f"Count x {voice.noun}", [ORIENTATION, *account_blocks(costs, policy, sums)])]
