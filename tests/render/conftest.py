import shutil
from functools import cache

import pytest
from render.problems import KINDS
from suites import absent


@pytest.fixture(scope="session")
def results():
    return cache(lambda kind: KINDS[kind]())


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or absent(name)
