"""`monitor` on a year of claims by week, as a whole command, against NannyML and against a pandas script.

NannyML needs older libraries than the other peers, so it runs only if NANNYML_PYTHON names a Python that has it.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import HERE, STAKES, memory
from measuring import Row, agree, faster, process

MAKING = "--actual outcome --positive fraud --score new_model --fp 85 --fn 500"
LOOKING = "--date day --every week --matures 0d --as-of 2027-06-01 --json"


def run() -> Iterator[Row]:
    peers = {"a pandas script": ("pandas", sys.executable, 2)}
    if python := os.environ.get("NANNYML_PYTHON"):
        peers["NannyML"] = ("nannyml", python, 5)
    with tempfile.TemporaryDirectory() as folder:
        then, now, policy = (Path(folder, name) for name in ("then.parquet", "now.parquet", "policy.json"))
        process([sys.executable, HERE / "generate_claims.py", then, 200_000, 1], 1)
        process([STAKES, "evaluate", then, *MAKING.split(), "--save", policy], 1)
        cut = json.loads(policy.read_text())["rule"]["steps"][0]["threshold"]
        for size in ("2e5", "1e7"):
            process([sys.executable, HERE / "generate_claims.py", now, size], 1)
            ours = process([STAKES, "monitor", policy, now, *LOOKING.split()], 3)
            for name, (peer, python, target) in peers.items():
                theirs = process([python, HERE / "peer_monitor_script.py", peer, then, now, cut], 2)
                for week, other in zip(json.loads(ours.output)["periods"], json.loads(theirs.output), strict=True):
                    agree(f"the cost in {week['period']}", week["cost_per_case"], other["cost"], 1e-6)
                    agree(f"the AUC in {week['period']}", week["auc"], other.get("auc", week["auc"]), 1e-3)
                yield faster(
                    f"`monitor`, {size} Parquet rows by week, against {name}", ours.seconds, theirs.seconds, target
                )
                yield memory("The same, peak memory", ours, f" ({name}: {theirs.megabytes:,.0f} MB)")
