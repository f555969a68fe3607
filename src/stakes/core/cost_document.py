"""These functions convert cost tables to and from the nested mappings that costs files and policy files hold."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from stakes.core import expression, limits
from stakes.core.costs import Component, CostTable, Parameter
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import find_label, label_key
from stakes.core.numbers import exact, plain

_KEYS = ("cost", "profit", "parameters", "fixed_cost", "unit", "scope", "omitted")
_PARAMETER_KEYS = ("value", "low", "high", "source", "label")

Kind = TypeVar("Kind", bound=CostTable)


def from_document(kind: type[Kind], document: Mapping[str, Any], **extra: Any) -> Kind:
    """Return a cost table of the class `kind` from the contents of a costs file, and raise if they are invalid.

    `extra` gives further fields of the table, such as `shorthand`.
    """
    _refuse_unknown_keys(document, _KEYS, "the costs")
    if ("cost" in document) == ("profit" in document):
        raise StakesError("The costs need either [cost.ACTION] tables or [profit.ACTION] tables, and not both.")
    side = "profit" if "profit" in document else "cost"
    rows = {
        action: _require_distinct_labels(row, f"{side}.{action}", limits.CLASSES, "outcomes")
        for action, row in _require_distinct_labels(document[side], side, limits.ACTIONS, "actions").items()
    }
    outcomes = _outcomes(rows, side)
    parameters = _require_mapping(document.get("parameters", {}), "parameters")
    limits.check_limit(len(parameters), limits.PARAMETERS, "parameters")
    omitted = document.get("omitted", ())
    names = [["tp", "fp"], ["fn", "tn"]] if extra.get("shorthand") else None
    table = kind(
        actions=tuple(rows),
        outcomes=outcomes,
        cells=tuple(
            tuple(
                _parse_cell(
                    _entry_for_outcome(row, outcome, f"{side}.{action}"),
                    names[a][y] if names else f"{side}.{action}.{outcome}",
                )
                for y, outcome in enumerate(outcomes)
            )
            for a, (action, row) in enumerate(rows.items())
        ),
        profit=side == "profit",
        parameters={name: _parse_parameter(entry, f"parameters.{name}") for name, entry in parameters.items()},
        fixed_costs={
            model: exact(cost, f"fixed_cost.{model}")
            for model, cost in _require_mapping(document.get("fixed_cost", {}), "fixed_cost").items()
        },
        unit=_optional_text(document.get("unit"), "unit"),
        scope=_optional_text(document.get("scope"), "scope"),
        omitted=tuple(
            _optional_text(item, "omitted") or ""
            for item in (omitted if isinstance(omitted, list | tuple) else [omitted])
        ),
        **extra,
    )
    if all(parameter.value is not None for parameter in table.parameters.values()):
        _ = table.cost_terms  # a cell that divides by zero fails now, where the file can be named
    return table


def to_document(table: CostTable) -> dict[str, Any]:
    """Return the costs as nested dictionaries of plain values, which `from_document` reads back as the same costs."""
    rows = {
        action: {outcome: _cell_as_entry(cell) for outcome, cell in zip(table.outcomes, row, strict=True)}
        for action, row in zip(table.actions, table.cells, strict=True)
    }
    document = {
        "unit": table.unit,
        "scope": table.scope,
        "omitted": list(table.omitted),
        "parameters": {
            name: {key: _plain_value(value) for key, value in vars(parameter).items() if value is not None}
            for name, parameter in table.parameters.items()
        },
        "profit" if table.profit else "cost": rows,
        "fixed_cost": {model: _plain_value(cost) for model, cost in table.fixed_costs.items()},
    }
    return {key: value for key, value in document.items() if value}


def _plain_value(value: Fraction | str) -> float | str:
    """Return a fraction as an int or a float, which a file can hold. Text is returned as it is."""
    return value if isinstance(value, str) else int(value) if value.denominator == 1 else float(value)


def _cell_as_entry(cell: Sequence[Component]) -> Any:
    """Return the cost of one action under one outcome as a costs file holds it.

    That is the text of its formula or, if it is a sum of named components, a dictionary of their formulas by name.
    """
    return cell[0].text if cell[0].name is None else {component.name: component.text for component in cell}


def _refuse_unknown_keys(entry: Mapping[str, Any], known: Sequence[str], where: str) -> None:
    """Raise if the entry has a key that is not `known`. `where` names the entry for the message."""
    for key in entry:
        if key not in known:
            raise StakesError(
                f"Unknown key {quoted(key)} in {where}.{suggestion(str(key), known)} The keys are {listing(known)}."
            )


def _require_mapping(entry: object, where: str) -> dict[str, Any]:
    """Return the entry as a dictionary with text keys, and raise if it is no mapping. `where` names it for errors."""
    if not isinstance(entry, Mapping):
        raise StakesError(f"{quoted(where)} must be a table of names and values, not {quoted(entry)}.")
    return {str(key): value for key, value in entry.items()}


def _require_distinct_labels(entry: object, where: str, limit: int, what: str) -> dict[str, Any]:
    """Return the entry as a dictionary whose keys are labels, such as those of the actions.

    Raise if a label is empty, if two are spellings of the same one, or if there are more than `limit` of `what`.
    """
    table = _require_mapping(entry, where)
    limits.check_limit(len(table), limit, what)
    seen: dict[str, str] = {}
    for label in table:
        if not label.strip():
            raise StakesError(f"{quoted(where)} has an empty label.")
        if (twin := seen.setdefault(label_key(label), label)) != label:
            raise StakesError(f"{quoted(twin)} and {quoted(label)} in {quoted(where)} are the same label.")
    return table


def _outcomes(rows: Mapping[str, Mapping[str, Any]], side: str) -> tuple[str, ...]:
    """Return the distinct outcome labels of a cost table given as `rows[action][outcome]`, each as first spelled.

    Raise if there are fewer than two actions or two outcomes, or too many outcomes. `side` is "cost" or "profit", for
    the message.
    """
    spellings: dict[str, str] = {}
    for row in rows.values():
        for outcome in row:
            spellings.setdefault(label_key(outcome), outcome)
    limits.check_limit(len(spellings), limits.CLASSES, "outcomes")
    if len(rows) < 2 or len(spellings) < 2:
        raise StakesError(
            f"A decision needs at least two actions and two outcomes, as in {side}.ACTION.OUTCOME; "
            f"found actions: {listing(rows) or 'none'}; outcomes: {listing(spellings.values()) or 'none'}."
        )
    return tuple(spellings.values())


def _entry_for_outcome(row: Mapping[str, Any], outcome: str, where: str) -> Any:
    """Return what one action's row gives for the outcome, however it is spelled, and raise if it gives nothing."""
    position = find_label(outcome, list(row))
    if position is None:
        raise StakesError(
            f"{quoted(where)} gives nothing for the outcome {quoted(outcome)}. Every cell must be given; "
            "write 0 where there is no cost."
        )
    return list(row.values())[position]


def _parse_cell(entry: object, where: str) -> tuple[Component, ...]:
    """Return the components that add up to the cost of one action under one outcome, from its entry in a costs file.

    A number or a formula gives one unnamed component, and a mapping gives one for each name. `where` names the entry
    for errors.
    """
    if not isinstance(entry, Mapping):
        return (_parse_component(None, entry, where),)
    if not entry:
        raise StakesError(f"{quoted(where)} has no components; write 0 where there is no cost.")
    if reserved := [key for key in entry if key in _PARAMETER_KEYS]:
        raise StakesError(
            f"{quoted(where)} has {listing(reserved)}, but the parts of a cell are added up. "
            "Put an estimate with a range or a source under [parameters], and name it in the cell."
        )
    return tuple(_parse_component(str(name), value, f"{where}.{name}") for name, value in entry.items())


def _parse_component(name: str | None, value: object, where: str) -> Component:
    """Return a `Component`, one summand of a cost, from a finite number or the text of a formula.

    It holds the `name`, the text and the parsed tree. `where` names the entry for errors.
    """
    if isinstance(value, str):
        if value.strip().lower().lstrip("+-") in ("nan", "inf", "infinity"):
            raise StakesError(f"{where} must be a finite number, not {quoted(value)}.")
        return Component(name, value.strip(), expression.parse(value, where))
    number = exact(value, where)
    text = plain(number)
    return Component(name, text if Fraction(text) == number else str(number), number)


def _parse_parameter(entry: object, where: str) -> Parameter:
    """Return a parameter from a bare number, or from a mapping with any of its value, range, source and label."""
    if isinstance(entry, Parameter):
        return entry
    if not isinstance(entry, Mapping):
        return Parameter(exact(entry, where))
    _refuse_unknown_keys(entry, _PARAMETER_KEYS, quoted(where))
    value, low, high = (exact(entry[key], f"{where}.{key}") if key in entry else None for key in _PARAMETER_KEYS[:3])
    if (low is None) != (high is None):
        raise StakesError(f"{quoted(where)} needs both low and high, or neither.")
    if low is not None and high is not None and not low <= (low if value is None else value) <= high:
        raise StakesError(f"{quoted(where)} must have low <= value <= high.")
    source, label = (_optional_text(entry.get(key), f"{where}.{key}") for key in _PARAMETER_KEYS[3:])
    return Parameter(value, low, high, source, label)


def _optional_text(entry: object, where: str) -> str | None:
    """Return the entry if it is text or None, and otherwise raise. `where` names it for the message."""
    if entry is None or isinstance(entry, str):
        return entry
    raise StakesError(f"{where} must be text, not {quoted(entry)}.")
