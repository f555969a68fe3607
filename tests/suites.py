"""What keeps a test out of the quick suite, and what happens where a machine lacks what the test needs."""

import os
from importlib import import_module
from importlib.util import find_spec

import pytest
from hypothesis import settings

# A test that uses one of these fixtures, directly or through another, gets its marker.
MARKER_OF_FIXTURE = {
    "browser": "browser",
    "window": "browser",
    "spark": "spark",
    "postgres": "database_server",
    "mariadb": "database_server",
    "mysql": "database_server",
    "books": "office",
    "haven": "haven",
    "program": "full",
}
LEFT_OUT_OF_QUICK = {"slow", *MARKER_OF_FIXTURE.values()}
# What these tests check is a library's own reading, writing or conventions, or is what the manual prints.
LEANING_ON_LIBRARIES = ("tests/io/", "tests/sklearn/", "tests/deploy/test_sql.py", "tests/test_docs.py")


def is_quick():
    return settings.get_current_profile_name() != "full"


def where_versions_matter(tests):
    """Keeps every case of the tests that lean on a library, and one case of each other test.

    Elsewhere a version can only break a call, which one case shows as well as fifty.
    """
    kept = {}
    for test in tests:
        is_whole = test.nodeid.startswith(LEANING_ON_LIBRARIES)
        kept.setdefault(test.nodeid if is_whole else (test.path, test.originalname), test)
    return list(kept.values())


def slow_except(values, quick):
    """Values for `parametrize`, of which the quick suite runs only those in `quick`."""
    assert all(value in values for value in quick), "the quick suite would silently lose a case"
    return [pytest.param(value, marks=() if value in quick else pytest.mark.slow) for value in values]


def absent(what):
    """CI installs everything, so a skip there would hide a broken installation."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed.")


def library(name):
    """Imports a library of the `test-all` extra, which the quick suite does without."""
    if not find_spec(name.partition(".")[0]):
        absent(name)
    return import_module(name)
