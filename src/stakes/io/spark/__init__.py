"""This package loads cases that stay on a Spark cluster. Only modules with `spark` in their path import PySpark."""

from stakes.io.spark.loading import load_spark_cases

__all__ = ["load_spark_cases"]
