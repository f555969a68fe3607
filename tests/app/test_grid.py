"""What is typed into the table of stakes stays with its action and its outcome."""

import pytest


def classes(labels):
    return "y,p\n" + "".join(f"{label},0.5\n" for label in labels)


def typed(actions, outcomes):
    """Each cell names its own action and outcome, so that one that has moved is seen."""
    return {action: {y: action + y for y in outcomes} for action in actions}


@pytest.fixture
def filled(empty):
    empty.bring("cases", "a.csv", classes("bcde"))
    empty.edit({"actual": "y"})
    rows = empty.session.inputs.grid.rows
    empty.edit({cell.value.name: row.action.text + cell.outcome for row in rows for cell in row.cells})
    return empty


def test_costs_stay_when_a_class_is_filtered_out_and_comes_back(filled):
    filled.edit({"where": "y != 'b'"})
    assert filled.table() == typed("cde", "cde")
    filled.edit({"where": "y in ('d', 'e')", "positive": "d"})
    assert filled.table() == {"flag": {"d": "", "e": ""}, "pass": {"d": "", "e": ""}}
    filled.edit({"where": ""})
    assert filled.table() == typed("bcde", "bcde")


def test_a_new_class_gets_an_empty_row_and_column(filled):
    filled.bring("cases", "a.csv", classes("abcde"))
    old = {action: {"a": "", **row} for action, row in typed("bcde", "bcde").items()}
    assert filled.table() == {"a": dict.fromkeys("abcde", ""), **old}


def test_a_renamed_action_keeps_its_costs_and_its_capacity(filled):
    filled.edit({"action.0": "call", "capacity.0": "5", "capacity.2": "7", "where": "y != 'b'"})
    assert filled.table() == {"call": typed("b", "cde")["b"], **typed("cde", "cde")}
    assert filled.session.inputs.settings["capacity"].given == ["call=5", "d=7"]


def test_costs_stay_when_a_matrix_lists_its_classes_in_another_order(empty):
    def paste(order):
        lines = [["actual \\ predicted", *order], *([label, "1", "2", "3"] for label in order)]
        empty.edit({"matrix.0": "\n".join(map(",".join, lines))})

    empty.press("paste")
    paste("xyz")
    rows = empty.session.inputs.grid.rows
    empty.edit({cell.value.name: row.action.text + cell.outcome for row in rows for cell in row.cells})
    paste("zxy")
    assert list(empty.table()) == ["z", "x", "y"] and empty.table() == typed("xyz", "xyz")
