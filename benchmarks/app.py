"""From a changed cost to the new answer in `stakes app`, against the whole `stakes evaluate` command.

The clock covers the page's two requests, the edit and the answer, up to the last byte of its HTML. Charts follow later.
"""

import html
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl
from commands import STAKES
from measuring import FN, FP, Row, process, scored, timed, within

from stakes.app.inputs.cases import score_box
from stakes.app.inputs.form import Form
from stakes.app.inputs.grid import cell_box

ROWS, REPEATS = 100_000, 7


def page_at(address: str) -> Callable[[dict[str, str]], str]:
    """Types into boxes, and gives the page that has their answer."""
    parts = urlsplit(address)

    def post(route: str, body: object) -> str:
        connection = HTTPConnection(parts.netloc)
        connection.request("POST", f"/{route}?{parts.query}", json.dumps(body))
        with connection.getresponse() as response:
            return json.load(response)["html"]

    def enter(values: dict[str, str]) -> str:
        post("edit", {"values": values})
        return post("answer", {})

    return enter


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        pl.DataFrame(scored(np.random.default_rng(0), ROWS), ["y", "s"]).write_csv(path)
        line = [STAKES, "evaluate", path, "--actual", "y", "--score", "s", "--fp", FP, "--fn", FN]
        command = process(line, REPEATS)
        with subprocess.Popen([STAKES, "app", path, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
            try:
                enter, miss = page_at(server.stdout.readline().split()[-1]), cell_box(1, "1")
                form = Form(values={"actual": "y", "positive": "1"})
                cells = {cell_box(0, "1"): "0", cell_box(0, "0"): str(FP), cell_box(1, "0"): "0"}
                enter({**form.values, score_box(form, "s"): "score", **cells, miss: str(FN + REPEATS)})
                costs = count(FN + REPEATS - 1, -1)  # Each is new, and the last is the command's.
                seconds, page = timed(lambda: enter({miss: str(next(costs))}), REPEATS)
            finally:
                server.terminate()
    saves = html.unescape(re.search("<dt>Saves</dt><dd>(.*?)</dd>", page)[1])
    if 'data-state="current"' not in page or saves not in " ".join(command.output.split()):
        raise SystemExit(f"The answers differ for the app: {saves!r} against {command.output!r}")
    yield within("`app`, a changed cost on 1e5 cases, against the whole `evaluate`", seconds, command.seconds, 0.5)
