"""The declared options, the signatures that repeat their names, and the command stay in step."""

import inspect
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import fields
from typing import get_args, get_type_hints

import pytest

import stakes
from stakes.analysis.fitting.calibration.calibration import METHODS
from stakes.api.options.common import Deciding, Reading
from stakes.api.options.costs import CostOptions
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.options.monitoring import MonitorOptions
from stakes.api.options.others import Database, MatrixLayout, SettingAside
from stakes.api.options.per_action import PerAction
from stakes.api.result import TableName
from stakes.api.types import Calibrator, SqlDialect
from stakes.cli.cases import evaluate as command
from stakes.cli.main import COMMANDS, load_command
from stakes.core.arguments import Arg
from stakes.core.column_kinds import ColumnKind
from stakes.core.policy import PolicySpec
from stakes.deploy.sql import DIALECTS, dialect_named
from stakes.io.tables.axes import Axis
from stakes.render.frames import TABLES


def as_keywords(*groups):
    """By name, the type and default that a signature should have."""
    keywords = {}
    for group in groups:
        hints = get_type_hints(
            group, localns={"PerAction": PerAction, "PolicySpec": PolicySpec, "Axis": Axis, "ColumnKind": ColumnKind}
        )
        for field in fields(group):
            assert field.name not in keywords
            keywords[field.name] = (hints[field.name], field.default)
            if field.default == ():
                item = get_args(hints[field.name])[0]
                keywords[field.name] = (item | Iterable[item] | None, None)
    return keywords


def keywords_of(function):
    hints, parameters = get_type_hints(function), inspect.signature(function).parameters.values()
    return {
        each.name: (hints[each.name], each.default)
        for each in parameters
        if each.kind == each.KEYWORD_ONLY or each.name == "dialect"
    }


def test_evaluate_takes_just_the_declared_options():
    assert keywords_of(stakes.evaluate) == as_keywords(*EvaluateOptions.groups())


@pytest.mark.parametrize(
    "function", [stakes.compare, stakes.Costs.load, stakes.Policy.apply, stakes.Policy.decide, stakes.Policy.sql]
)
def test_shared_options_are_alike_everywhere(function):
    declared, taken = as_keywords(Reading, Deciding, MatrixLayout, SettingAside, Database), keywords_of(function)
    shared = declared.keys() & taken.keys()
    assert shared
    assert {name: taken[name] for name in shared} == {name: declared[name] for name in shared}


def test_monitor_takes_its_declared_options_in_python_and_in_the_command():
    declared, taken = as_keywords(*MonitorOptions.__annotations__.values()), keywords_of(stakes.monitor)
    assert taken.pop("date") == (str, inspect.Parameter.empty)
    assert taken == {name: declared[name] for name in taken}
    assert declared.keys() - taken.keys() == {"date", "predicted", "cluster", "prevalence", "scored_at"}
    assert {each.name for each in load_command("monitor").params} ^ taken.keys() == {
        "policy",
        "cases",
        "date",
        "as_json",
        "save_study",
    }


def test_the_command_adds_only_the_costs_and_what_to_print():
    own = {each.name for each in command.params} ^ set(keywords_of(stakes.evaluate))
    assert own == {"cases", *CostOptions.declared(), "as_json", "save_study"}


@pytest.mark.parametrize(
    ("group", "function"),
    [(MatrixLayout, stakes.compare), (SettingAside, stakes.Policy.apply), (Database, stakes.Policy.sql)],
)
def test_python_takes_every_option_of_its_command(group, function):
    assert group.declared().keys() <= keywords_of(function).keys()


def test_every_option_for_a_sheet_of_costs_reaches_load_and_can_be_named():
    sheet_options = CostOptions.sheet_options()
    assert {each.keyword for each in sheet_options.values()} == keywords_of(stakes.Costs.load).keys() - {"unit"}
    assert sheet_options.keys() <= {each.keyword for each in Arg}


def test_messages_can_name_only_real_arguments():
    estimator = stakes.sklearn.CostDecisionClassifier
    functions = (stakes.sweep, stakes.Costs.load, stakes.Result.policy_named, estimator)
    in_python = {name for function in functions for name in inspect.signature(function).parameters}
    in_commands = {each.name for name in COMMANDS for each in load_command(name).params}
    assert {each.keyword for each in Arg} - in_python - in_commands == set()


def test_no_two_options_have_the_same_position_on_the_page():
    pages = [each.page for group in EvaluateOptions.groups() for each in group.declared().values()]
    positions = [(page.fold, page.position) for page in pages if page.position]
    assert len(set(positions)) == len(positions)


def test_an_unknown_keyword_is_refused_by_name():
    with pytest.raises(TypeError, match="unexpected keyword argument 'scores'"):
        stakes.evaluate({}, scores="a")


def test_each_front_end_spells_the_help_its_own_way(shell):
    assert "--retune With --vary, tune the rules again" in shell.run("evaluate --help").words
    assert "retune: With `vary=`, tune the rules again" in stakes.evaluate.__doc__


def test_literals_list_what_is_accepted():
    assert get_args(Calibrator) == METHODS
    assert get_args(TableName) == TABLES
    assert set(map(dialect_named, get_args(SqlDialect))) == set(DIALECTS)


def test_a_repeatable_option_takes_one_value_or_several():
    options = EvaluateOptions.from_keywords({"score": "a", "threshold": iter([0.1, "5%"]), "vary": None})
    assert (options.contenders.score, options.contenders.threshold, options.analysis.vary) == (("a",), (0.1, "5%"), ())
    with pytest.raises(TypeError, match="scores"):
        EvaluateOptions.from_keywords({"scores": "a"})


def test_the_package_works_without_docstrings():
    code = "import stakes; stakes.evaluate; print(stakes.rule(stakes.Costs.binary(fp=1, fn=3)).threshold)"
    assert subprocess.check_output([sys.executable, "-OO", "-B", "-c", code], text=True) == "0.25\n"
