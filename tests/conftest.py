import gc
import itertools
import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from markers import check_files, unmarked
from suites import LEFT_OUT_OF_QUICK, MARKER_OF_FIXTURE, is_quick, where_versions_matter

# As the command does. NumPy is not yet imported here.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# MLflow would otherwise report its use to its makers.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# At Python's own threshold, searching the libraries and the collected tests for garbage takes a tenth of the run.
gc.set_threshold(50_000)

settings.register_profile(
    "full", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", settings.get_profile("full"), max_examples=10)
settings.register_profile("versions", settings.get_profile("full"), max_examples=4)
settings.load_profile("full")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Draw few examples, and select 'not full' unless given -m.")
    parser.addoption("--versions", action="store_true", help="Run only what another library or Python could break.")
    parser.addoption("--problems", type=int, default=36, help="How many mixed problems to draw.")
    parser.addoption("--spark-connect", action="store_true", help="Reach the local Spark through Spark Connect.")


def pytest_configure(config):
    if config.getoption("--quick"):
        settings.load_profile("versions" if config.getoption("--versions") else "quick")
        config.option.markexpr = config.option.markexpr or "not full"
    # A dependency's new warning is for the maintainers to mend, so it fails CI and not a user's run.
    if os.environ.get("CI"):
        config.addinivalue_line("filterwarnings", "error")
    else:
        # Some tests read all that a child process prints as errors, which is where its warnings would go.
        os.environ.setdefault("PYTHONWARNINGS", "ignore")
    config.addinivalue_line("filterwarnings", "ignore:PySpark does not yet fully support pandas:FutureWarning")
    # MLflow causes the first under the lowest Pydantic, and the second under the newest Python.
    config.addinivalue_line("filterwarnings", "ignore:Field .* has conflict with protected namespace:UserWarning")
    config.addinivalue_line("filterwarnings", "ignore:codecs.open:DeprecationWarning:mlflow.*")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        for fixture in MARKER_OF_FIXTURE.keys() & item.fixturenames:
            item.add_marker(MARKER_OF_FIXTURE[fixture])
        if any(marker.name in LEFT_OUT_OF_QUICK for marker in item.iter_markers()):
            item.add_marker("full")
    yield  # Here -m selects by the markers.
    if config.getoption("--versions"):
        items[:] = where_versions_matter(items)


@pytest.fixture(autouse=True)
def no_marker_shows(request, monkeypatch):
    """Checks all that a test prints of a result, and every file that it writes. `Shell` checks the command."""
    from stakes.api.showing import Shown

    def checked(show):
        return lambda self: unmarked(show(self))

    for name in ("__str__", "__repr__", "_repr_html_"):
        monkeypatch.setattr(Shown, name, checked(getattr(Shown, name)))
    folder = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    yield
    if folder:
        check_files(folder)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def words(self):
        """The output without its line breaks and padding."""
        return " ".join(self.out.split())


class Shell:
    """Runs the command in an empty folder."""

    def __init__(self, capsys):
        self.capsys = capsys

    def write(self, name, text):
        Path(name).write_text(text, encoding="utf-8")

    def attempt(self, line):
        from stakes.cli.main import main  # At the top, it would be imported before warnings become errors.

        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        done = Run(stop.value.code, *self.capsys.readouterr())
        assert not re.search(r"`\w+=", unmarked(done.out + done.err)), "an argument is not spelled as an option"
        return done

    def run(self, line):
        done = self.attempt(line)
        assert done.status == 0, done.err
        return done

    def json(self, line):
        """The document, with the policies also under their names."""
        document = json.loads(self.run(line + " --json").out)
        return {**{policy["name"]: policy for policy in document.get("policies", [])}, **document}

    def refuses(self, line, *words):
        done = self.attempt(line)
        assert (done.status, done.out) == (2, "")
        assert [word for word in words if word not in done.err] == [], done.err


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)


@pytest.fixture(params=["always 0", "new at each call"])
def poor_inodes(request, monkeypatch):
    """As some network and cloud drives give them on Windows."""
    numbers, stat = itertools.repeat(0) if request.param == "always 0" else itertools.count(1), os.stat

    def poor_stat(*arguments, **keywords):
        fields, named = stat(*arguments, **keywords).__reduce__()[1]
        return os.stat_result((fields[0], next(numbers), *fields[2:]), named)

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", poor_stat)
        yield


@pytest.fixture
def without_what_if(monkeypatch):
    """Leaves out the search over other costs, which takes half the time of a test that only checks the rule.

    The quick suite keeps it, so that it still meets these tests' odd cases.
    """
    if not is_quick():
        monkeypatch.setattr("stakes.analysis.evaluation.pipeline.add_what_if", lambda evaluation, findings: findings)


@pytest.fixture
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(params=["by score", "by bucket"])
def tally_mode(request, monkeypatch):
    """Also takes small tables down the path of very large ones: buckets, narrowing and the temporary file."""
    if request.param == "by bucket":
        monkeypatch.setattr("stakes.backends.numpy.store.EXACT_ROWS", 2)
        monkeypatch.setattr("stakes.backends.numpy.store.MEMORY_BYTES", 0)
        monkeypatch.setattr("stakes.analysis.tallies.binning.BUCKETS", 256)
        monkeypatch.setattr("stakes.analysis.fitting.search.MERGED_BINS", 3)
        monkeypatch.setattr("stakes.analysis.capacity.batch_prices.EXACT_ROWS", 2)
        monkeypatch.setattr("stakes.analysis.capacity.batch_prices._MOST_KINDS_EACH", 2)
        monkeypatch.setattr("stakes.analysis.capacity.linear_programme._FEW_KINDS", 3)
    return request.param
