"""Puts a problem into the app's boxes, as a user would in place of the command."""

from pathlib import Path

from app.desk import Desk

from stakes.app.inputs.cases import score_box

_LISTS = ("by", "decision", "threshold", "price")
_BY_ACTION = ("capacity", "overtime", "min_share", "max_share", "max_positive_rate")


def typed_in(problem, arguments):
    """`arguments` are those of the command that follow the costs file."""
    desk = Desk()
    desk.bring("cases", "loans.csv", Path("loans.csv").read_text())
    desk.edit({"actual": "outcome", "positive": "bad"})
    desk.bring("costs-file", "costs.toml", Path("costs.toml").read_text())
    rows = {action: row for row, action in desk.session.inputs.grid.actions.items()}
    options = {}
    for word in arguments:
        if word.startswith("--"):
            values = options.setdefault(word[2:].replace("-", "_"), [])
        else:
            values.append(word)
    choose, by_eye = options.pop("choose", None), options.pop("by_eye", None)
    for name, values in options.items():
        for value in values or ["yes"]:
            desk.edit(_boxes(desk, rows, problem, name, value))
    if by_eye:
        desk.answer()
        desk.edit({"cutoff": by_eye[0]})
        desk.press("use-cutoff")
    elif choose:
        policies = desk.answer().result.policies
        [name] = (x.name for x in policies if x.name == choose[0] or (x.model == choose[0] and x.shortlisted))
        desk.edit({"choose": name})
    return desk


def _boxes(desk, rows, problem, name, value):
    left, _, right = value.partition("=")
    if name in ("score", "lower_is_positive"):
        return {score_box(desk.session.form, value): name}
    if name in _BY_ACTION:
        return {f"{name}.{rows[left]}": right}
    if name == "budget":
        return {name: right}
    if name == "spend":
        return {f"spend.{rows[problem.limited]}": value}
    if name == "staff":
        cases, _, cost = right.partition(":")
        return {"staff.action": f"row {rows[left]}", "staff.cases": cases, "staff.cost": cost}
    if name == "force":
        action, _, condition = value.partition(" if ")
        return {"force.0.action": f"row {rows[action]}", "force.0.condition": condition}
    if name == "test_from":
        return {"test_from.column": left, "test_from.date": right}
    return {f"{name}.0" if name in _LISTS else name: value}
