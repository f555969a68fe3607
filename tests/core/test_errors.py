import pickle

import pytest

import stakes
from stakes import Costs, StakesError
from stakes.core.arguments import Arg, as_option
from stakes.core.errors import renaming_arguments

COSTS = Costs.binary(fp=1, fn=5)


def test_each_front_end_spells_the_argument_its_own_way(shell):
    shell.write("c.csv", "y,s\n0,0.1\n1,0.9\n")
    shell.refuses("evaluate c.csv --actual y --score s --fp 1 --fn 5 --per s", "--per", "--capacity")
    with pytest.raises(StakesError, match=r"outcomes with `actual=` or") as raised:
        stakes.evaluate("c.csv", COSTS, score="s")
    assert raised.value.arguments == ("actual", "events")
    with pytest.raises(StakesError, match=r"`per=`.*`capacity=`"):
        stakes.evaluate("c.csv", COSTS, actual="y", score="s", per="s")


def test_text_of_the_user_that_looks_like_an_argument_stays_as_it_is():
    with pytest.raises(StakesError, match=r"`pos_label=` names '--positive'"):
        stakes.sweep(["a", "b"], [0.1, 0.9], COSTS, pos_label="--positive")
    with pytest.raises(StakesError) as raised:
        stakes.sweep(["a", "b"], [0.1, 0.9], COSTS, pos_label=f"{Arg.SEED}")
    assert raised.value.arguments == ("pos_label",)


def test_an_argument_keeps_its_value_under_another_name_and_in_another_process():
    with pytest.raises(StakesError) as raised, renaming_arguments({Arg.RANGE: Arg.TEST_RANGE}):
        raise StakesError(f"Nothing is in {Arg.RANGE.given('A1:B2')} of {Arg.SHEET}.")
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == "Nothing is in `test_range='A1:B2'` of `sheet=`."
    assert error.worded(as_option) == "Nothing is in --test-range A1:B2 of --sheet."
