import shutil
from functools import cache

import pytest
from render.problems import KINDS, SCALES
from suites import absent


@pytest.fixture(scope="session")
def results():
    """Give a function from a kind of problem to its result, which is worked out only once."""
    return cache(lambda kind: (KINDS | SCALES)[kind]())


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def program():
    """Give a function that finds a program by name, and skips the test if it is absent."""
    return lambda name: shutil.which(name) or absent(name)
