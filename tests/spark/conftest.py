import itertools
import os
import shutil
import warnings

import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if not shutil.which("java"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Spark needs Java, which is not installed.")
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
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        from pyspark.sql import SparkSession

        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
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
