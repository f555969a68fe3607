"""`help()` explains the whole public API, and its types can be read."""

import inspect
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

import pytest

import stakes
from stakes.api.curve import Best
from stakes.api.policy import ApplyResult
from stakes.api.result import JudgedPolicy, RuleResult

NAMED = [
    getattr(module, name)
    for module in (stakes, stakes.plot, stakes.sklearn)
    for name in module.__all__
    if name not in ("__version__", "StakesError")
]
MAIN_CLASSES = [*filter(inspect.isclass, NAMED), ApplyResult, JudgedPolicy, RuleResult]
# The parts of costs and of a rule are the package's own workings, which `Costs` and `Policy` describe.
RESULT_MODULES = (
    "stakes.api",
    "stakes.sklearn",
    *(f"stakes.core.{x}" for x in ("results", "applied", "policy", "counts")),
)


def reachable(hint):
    for inner in get_args(hint):
        yield from reachable(inner)
    if inspect.isclass(hint) and hint.__module__.startswith(RESULT_MODULES):
        yield hint
        for field in fields(hint) if is_dataclass(hint) else ():
            yield from reachable(get_type_hints(hint)[field.name])


def methods(cls):
    for name, member in inspect.getmembers(cls):
        function = member.fget if isinstance(member, property) else member
        function = member.func if isinstance(member, cached_property) else function
        if not name.startswith("_") and inspect.isroutine(function) and function.__module__.startswith(RESULT_MODULES):
            yield function


def explained(thing, heading):
    section = re.search(rf"^{heading}:\n((?:    .*\n?)*)", inspect.cleandoc(thing.__doc__), re.MULTILINE)
    return set(re.findall(r"^    \**(\w+)(?: \(.*?\))?: \S", section[1], re.MULTILINE)) if section else set()


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self"}


CLASSES = list(dict.fromkeys(each for cls in [*MAIN_CLASSES, Best] for each in reachable(cls)))
FUNCTIONS = [*filter(inspect.isfunction, NAMED), *(method for cls in CLASSES for method in methods(cls))]


def named(thing):
    return thing.__qualname__


def test_the_search_reaches_deep_parts():
    assert {"Reliability", "Promise", "Workload", "Retuned"} <= set(map(named, CLASSES))
    assert {"Costs.load", "Policy.decide", "CostDecisionClassifier.predict_proba"} <= set(map(named, FUNCTIONS))


@pytest.mark.parametrize("function", FUNCTIONS, ids=named)
def test_every_parameter_is_explained_and_typed(function):
    assert function.__doc__
    assert explained(function, "Args") == parameters(function)
    hints = get_type_hints(function)
    assert set(hints) == {*parameters(function), "return"}
    # Those of `fit` go on to any estimator.
    assert [name for name, hint in hints.items() if hint is Any and name != "params"] == []


@pytest.mark.parametrize("cls", list(filter(is_dataclass, CLASSES)), ids=named)
def test_every_field_is_explained(cls):
    assert explained(cls, "Attributes") == {field.name for field in fields(cls)}


def test_the_estimator_and_the_curve_are_explained():
    estimator, costs = stakes.sklearn.CostDecisionClassifier, stakes.Costs.binary(fp=1, fn=5)
    assert explained(estimator, "Args") == parameters(estimator) == set(get_type_hints(estimator.__init__)) - {"return"}
    curve = stakes.sweep([0, 1], [0.1, 0.9], costs)
    assert explained(curve, "Attributes") == {name for name in vars(curve) if not name.startswith("_")}


@pytest.mark.parametrize(
    "thing",
    [
        *dict.fromkeys([*NAMED, *MAIN_CLASSES]),
        *(getattr(stakes.Costs, name) for name in ("binary", "table", "from_profit", "load")),
        *(getattr(stakes.Policy, name) for name in ("save", "decide", "apply", "sql")),
    ],
    ids=named,
)
def test_there_is_an_example(thing):
    """The tests of the docs run them."""
    assert ">>> " in thing.__doc__


def test_types_are_read_without_pandas_or_spark():
    code = """
import inspect, sys, typing, stakes
for module in (stakes, stakes.plot):
    for thing in filter(callable, (getattr(module, name) for name in module.__all__)):
        methods = [method for _, method in inspect.getmembers(thing, inspect.isroutine) if hasattr(method, "__code__")]
        for each in (thing, *methods):
            typing.get_type_hints(each)
print(sorted({"pandas", "pyspark"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_package_lists_its_modules_for_completion():
    assert {"evaluate", "plot", "sklearn"} <= set(dir(stakes))
