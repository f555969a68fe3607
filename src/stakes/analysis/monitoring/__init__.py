"""Whether a saved policy still works: the sums of later cases, the tests on them, and the verdict."""
