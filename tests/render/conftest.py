import shutil
from functools import cache

import pytest
from render.problems import KINDS, SCALES
from suites import absent


@pytest.fixture(scope="session")
def results():
    return cache(lambda kind: (KINDS | SCALES)[kind]())


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or absent(name)
