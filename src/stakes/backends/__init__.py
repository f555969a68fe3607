"""The engines that work out terms: NumPy, Spark and SQL."""
