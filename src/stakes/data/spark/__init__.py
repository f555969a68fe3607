"""Cases that stay on a Spark cluster. Only this package and `api.spark_decide` import PySpark."""

from stakes.data.spark.loading import load_spark_cases

__all__ = ["load_spark_cases"]
