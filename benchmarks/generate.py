"""Writes simulated cases: python generate.py FILE MILLIONS"""

import sys

import numpy as np
import pyarrow as pa
from measuring import scored
from pyarrow import csv, parquet

path, millions = sys.argv[1], int(sys.argv[2])
schema, random = pa.schema({"y": pa.int64(), "s": pa.float64()}), np.random.default_rng(0)
with (csv.CSVWriter if path.endswith(".csv") else parquet.ParquetWriter)(path, schema) as writer:
    for _ in range(millions):
        writer.write_table(pa.table(list(scored(random, 10**6)), schema=schema))
