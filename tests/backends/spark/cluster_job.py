"""The program that test_spark_cluster.py submits. It is given a master's address and the folder of the cases."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession

import stakes

master, folder = sys.argv[1], Path(sys.argv[2])
settings = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "4",
    "spark.sql.warehouse.dir": str(folder / "warehouse"),
    # No job starts until both executors are there.
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
}
spark = SparkSession.builder.master(master).config(map=settings).getOrCreate()
cases = spark.read.parquet(str(folder / "cases"))
result = stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=5), actual="y", score="s", capacity=50, per="day")
policy = result.policy_named("s tuned")
policy.decide(cases, tie_break="id").write.parquet(str(folder / "decided"))
(folder / "costs.json").write_text(json.dumps({each.name: each.total_cost for each in result.policies}))
spark.stop()
