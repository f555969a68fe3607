from collections import Counter

from stakes.backends.subexpressions import in_steps, repeated_parts

# whole = square * square + root + y, where square = x * x and root = sqrt(y)
GRAPH = {
    "x": Counter(),
    "square": Counter(x=2),
    "fourth": Counter(square=2),
    "y": Counter(),
    "root": Counter(y=1),
    "whole": Counter(fourth=1, root=1, y=1),
}


def test_a_part_is_repeated_within_a_part_across_parts_or_as_a_formula_of_its_own():
    assert repeated_parts(GRAPH, ["whole"]) == {"x", "square", "y"}
    assert repeated_parts(GRAPH, ["whole", "root"]) == {"x", "square", "y", "root"}


def test_each_named_part_comes_in_the_first_step_after_the_names_that_it_reads():
    assert in_steps(GRAPH, {"square", "root", "whole"}) == [["square", "root"], ["whole"]]
    assert in_steps(GRAPH, {"x", "fourth", "root"}) == [["x", "root"], ["fourth"]]
    assert in_steps(GRAPH, set()) == []
