"""How the texts of `--map` and `--rename`, and labels that name ranges, are read."""

import pytest

from stakes import StakesError
from stakes.core.band_labels import BandLabels
from stakes.core.label_maps import parse_maps
from stakes.core.renaming import Renaming


@pytest.mark.parametrize(
    ("given", "pairs", "otherwise"),
    [
        ("g: low=1, high = 2,", {"low": "1", "high": "2"}, None),
        ("g:fraud=1,*=0", {"fraud": "1"}, "0"),
        ("g: >=700=3, don't know=0", {">=700": "3", "don't know": "0"}, None),
        ("""g: "a, b"=x, '*'='y, z', ""=0""", {"a, b": "x", "*": "y, z", "": "0"}, None),
        ({"g": {1: "a", "*": 0}}, {"1": "a"}, "0"),
        ({"g": "a=1"}, {"a": "1"}, None),
    ],
)
def test_the_forms_of_a_map(given, pairs, otherwise):
    [labels] = parse_maps(given)
    assert (labels.column, dict(labels.pairs), labels.otherwise) == ("g", pairs, otherwise)
    assert parse_maps(str(labels)) == (labels,)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("low=1", "takes a column and its labels"),
        ("g: a=0,5, b=1", "takes a column and its labels"),
        ("g: *=1", "takes a column and its labels"),
        ("g: a=1, A=2", "'a' of 'g' twice"),
        ("g: 1=a, yes=b", "twice"),
        ("g: a=", "as a missing value"),
        (["g: a=1", "G: b=2"], "given twice"),
    ],
)
def test_a_bad_map_is_refused(given, message):
    with pytest.raises(StakesError, match=message):
        parse_maps(given)


def test_every_other_label_is_not_a_missing_value():
    [labels] = parse_maps("g: fraud=1, NA=2, *=0")
    assert [labels.read(text) for text in (" FRAUD", "fine", "", "null", "na")] == ["1", "0", None, None, "2"]


def test_columns_may_swap_names_but_not_share_one():
    assert Renaming.of(["a=b", "B=a"]).applied_to(["A", "b", "c"], "f") == ["b", "a", "c"]
    for given, message in (("a=c", "two columns named 'c'"), ("x=y", "no column 'x'"), ("a", "the old name")):
        with pytest.raises(StakesError, match=message):
            Renaming.of(given).applied_to(["a", "b", "c"], "f")


@pytest.mark.parametrize(
    ("labels", "lows", "highs"),
    [
        (["600-649", "650 – 699", "700 to 749"], [600, 650, 700], [649, 699, 749]),  # noqa: RUF001
        (["[0, 0.5)", "[0.5,1]"], [0, 0.5], [0.4999999, 1]),
        (["(0,0.5]", "(0.5, 1]"], [1e-7, 0.5000001], [0.5, 1]),
        (["0,1-<0,2", "0,2-<0,3"], [0.1, 0.2], [0.1999999, 0.2999999]),
        (["1,000-1,099", "1,100-1,199"], [1000, 1100], [1099, 1199]),
        (["-2--1", "0", "1-2"], [-2, 0, 1], [-1, 0, 2]),
        # The first label gives 600 to the second band, and so 650 goes to the third.
        (["<600", "600-650", "650-750"], [550, 600, 650], [599.999999, 649.999999, 750]),
    ],
)
def test_a_band_is_read_as_the_edge_at_which_a_cut_takes_it(labels, lows, highs):
    ranges = BandLabels.of("s", labels[::-1])
    for is_falling, edges in ((False, lows), (True, highs)):
        as_map = ranges.as_map(lower_is_positive=is_falling)
        assert [as_map.number(label) for label in labels] == edges and as_map.takes_raw_scores


def test_labels_that_leave_an_edge_open_take_no_raw_scores_and_overlapping_ones_are_refused():
    assert not BandLabels.of("s", ["600-650", "650-700"]).fit_raw_scores
    assert not BandLabels.of("s", ["0-9%", "10-19%"]).fit_raw_scores
    assert BandLabels.of("s", ["A", "B", "1", "2-3"]) is None
    with pytest.raises(StakesError, match="overlap"):
        BandLabels.of("s", ["600+", "650+", "700+"])
