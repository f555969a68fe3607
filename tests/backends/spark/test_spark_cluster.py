"""`evaluate` and `decide` on a standalone master, whose two workers run their executors in processes of their own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path

import polars as pl
import pyspark
import pytest
from suites import absent

pytestmark = [pytest.mark.spark, pytest.mark.skipif(sys.platform == "win32", reason="needs Spark's shell scripts")]

HOME = Path(pyspark.__file__).parent
PATIENCE_SECONDS = 600


@contextmanager
def running(command, log):
    """In a process group of its own, so that the Java processes that it starts end with it."""
    environment = os.environ | {
        "SPARK_HOME": str(HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(log.parent),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        # The jobs are too short for the optimising compiler to pay.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        # The executors are promised to need no Python, so they are given none.
        "PYSPARK_PYTHON": str(log.parent / "no-python"),
        "PYSPARK_DRIVER_PYTHON": sys.executable,
    }
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=environment, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def awaited(pattern, process, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := re.search(pattern, log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)
    return found[1]


@pytest.fixture
def master(tmp_path):
    """The address of a master with two workers of one core, all on free ports of 127.0.0.1."""
    if not shutil.which("java"):
        absent("Java, which Spark needs,")
    with ExitStack() as daemons:

        def start(kind, name, ready, *arguments):
            command = ["bash", HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{kind.lower()}.{kind}"]
            command += ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0", *arguments]
            log = tmp_path / f"{name}.log"
            return awaited(ready, daemons.enter_context(running(command, log)), log)

        address = start("Master", "master", r"(spark://127\.0\.0\.1:\d+)\s")
        for name in ("first", "second"):
            size = ["--cores", "1", "--memory", "1g"]
            start("Worker", name, "(Successfully registered)", *size, "--work-dir", tmp_path / name, address)
        yield address


def test_evaluate_and_decide_on_two_workers(master, tmp_path):
    # Each of two days has 100 cases at 0.8, of which every fifth is negative, and 300 at 0.1, all negative.
    rows = [
        (day * 1000 + n, date(2026, 1, day), 0.8 if n < 100 else 0.1, int(n < 100 and n % 5 > 0))
        for day in (1, 2)
        for n in range(400)
    ]
    cases = pl.DataFrame(rows, ["id", "day", "s", "y"], orient="row")
    (tmp_path / "cases").mkdir()
    for part in range(4):  # Every day, and every tie, is spread over all the files.
        cases.gather_every(4, part).write_parquet(tmp_path / "cases" / f"{part}.parquet")

    log = tmp_path / "driver.log"
    with running([sys.executable, Path(__file__).with_name("cluster_job.py"), master, tmp_path], log) as driver:
        assert driver.wait(PATIENCE_SECONDS) == 0, log.read_text()

    # A day's 50 places go to half of the 100 tied cases: 10 false alarms at 1, and 40 misses at 5.
    costs = json.loads((tmp_path / "costs.json").read_text())
    assert (costs["s tuned"], costs["always pass"]) == pytest.approx((2 * (10 + 40 * 5), 2 * 80 * 5))
    decided = pl.read_parquet(tmp_path / "decided" / "*.parquet").sort("id")
    assert decided.select(cases.columns).equals(cases)
    assert decided["decision"].to_list() == (["flag"] * 50 + ["pass"] * 350) * 2
    for worker in ("first", "second"):
        assert any("Finished task" in each.read_text() for each in (tmp_path / worker).glob("*/*/stderr")), worker
