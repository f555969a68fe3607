import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa

from stakes.io.reading.libraries import frame_library


def test_each_kind_of_frame_is_told_apart():
    class Claims(pd.DataFrame):
        pass

    columns = {"a": [1]}
    sources = [Claims(columns), pa.table(columns), pa.record_batch(columns), pl.DataFrame(columns), columns, "a.csv"]
    assert list(map(frame_library, sources)) == ["pandas", "pyarrow", "pyarrow", None, None, None]


def test_a_plain_file_waits_for_neither_narwhals_nor_chardet(write):
    path = write("y,s\n" + "1,0.9\n0,0.2\n" * 20)
    script = (
        "import sys, stakes; "
        "stakes.evaluate(sys.argv[1], actual='y', score='s', costs=stakes.Costs.binary(fp=1, fn=5)); "
        "print({'narwhals', 'chardet'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"
