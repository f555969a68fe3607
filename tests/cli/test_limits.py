"""Input past a limit is refused by a process that has little memory and processor time to do it in."""

import os
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

CASES = "evaluate big --actual y --score s --fp 1 --fn 5"


def sparse(path):
    with path.open("wb") as file:
        file.truncate(20 << 30)


def cases(row):
    return lambda path: path.write_text("y,s,g\n" + "".join(map(row, range(300_000))))


def text(content):
    return lambda path: path.write_text(content)


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("make", "line", "word"),
    [
        (sparse, "rule --costs big", "too large"),
        (sparse, "sql big", "limit"),
        (text("[" * 500_000), "sql big", "policy file"),
        (text("".join(f"cost.a.y{i} = 1\ncost.b.z{i} = 1\n" for i in range(20_000))), "rule --costs big", "outcomes"),
        (text(""), "rule --fp 1 --fn " + "(" * 900 + "1" + ")" * 900, "nested"),
        (text(""), "rule --fp 1 --fn " + "*".join(f"(a{i}+1)" for i in range(200)), "per-case terms"),
        (cases(lambda i: f"{i},0.5,1\n"), CASES, "more than 50"),
        (cases(lambda i: f"{i % 2},0.5,g{i}\n"), f"{CASES} --by g", "more than 1,000"),
        (cases(lambda i: f"{i % 2},0.5,g{i}\n"), f"{CASES} --capacity 1 --per g", "more than 100,000"),
    ],
    ids=["costs file", "policy file", "policy depth", "outcomes", "depth", "terms", "classes", "segments", "groups"],
)
def test_refused_within_the_caps(tmp_path, make, line, word):
    make(tmp_path / "big")
    # Each thread reserves memory, so their number must not depend on the machine.
    environment = {**os.environ, "POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "stakes", *line.split()]
    done = subprocess.run(command, cwd=tmp_path, env=environment, preexec_fn=cap, capture_output=True, text=True)
    (tmp_path / "big").unlink()
    assert (done.returncode, word in done.stderr) == (2, True), done.stderr
