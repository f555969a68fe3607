import os
import shutil
from functools import cache

import pytest
from render.problems import KINDS


@pytest.fixture(scope="session")
def results():
    return cache(lambda kind: KINDS[kind]())


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def program():
    def find(name):
        if path := shutil.which(name):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find
