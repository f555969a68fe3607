import itertools
import shutil
import warnings
from importlib.util import find_spec

import pytest
from suites import absent


def pytest_ignore_collect(config):
    """These modules cannot be imported without PySpark, which the quick suite does not need even in CI."""
    if find_spec("pyspark"):
        return None
    return config.getoption("--quick") or absent("PySpark")


@pytest.fixture(scope="session")
def spark(tmp_path_factory, pytestconfig):
    if not shutil.which("java"):
        absent("Java, which Spark needs,")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        # The jobs are too short for the optimising compiler to pay.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.config(map=settings)
        if pytestconfig.getoption("--spark-connect"):
            patch.setenv("SPARK_TESTING", "1")  # The server then takes a free port.
            warnings.filterwarnings("ignore", "Failed to set spark")  # The client repeats what the server began with.
            session = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").remote("local[2]").getOrCreate()
        else:
            session = builder.master("local[2]").getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def on_spark(spark, tmp_path_factory):
    """A Polars frame as a Spark frame of two partitions."""
    folders = (tmp_path_factory.mktemp("frame") for _ in itertools.count())

    def convert(frame):
        folder, half = next(folders), len(frame) // 2
        frame[:half].write_parquet(folder / "0.parquet")
        frame[half:].write_parquet(folder / "1.parquet")
        return spark.read.parquet(str(folder))

    return convert


@pytest.fixture
def failed_job():
    """What a failed job raises. PySpark 3.5 passes on Java's error as it is."""
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    return PySparkException, Py4JJavaError


@pytest.fixture
def holds_nothing(spark):
    """After the test, the executors have let go of all that they were asked to hold."""
    yield
    from pyspark import SparkContext

    assert SparkContext._active_spark_context._jsc.getPersistentRDDs().isEmpty()
