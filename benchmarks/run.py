"""Prints the table of docs/performance.md. Run it while the machine is otherwise idle.

python benchmarks/run.py [sweeps] [intervals] [estimator] [one_case] [commands] [large]
"""

import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module

from measuring import Row

GROUPS = ("sweeps", "intervals", "estimator", "one_case", "commands", "large")


def rows(group: str) -> Iterator[Row]:
    if group in ("sweeps", "intervals", "estimator", "one_case"):
        return import_module(group).run()
    commands = import_module("commands")
    return commands.run(commands.large) if group == "large" else commands.run(commands.start_up, commands.ten_million)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--rows"]:
        for work, result, target, met in rows(arguments[1]):
            verdict = "" if met is None else "yes" if met else "**no**"
            print(f"| {work} | {result} | {target} | {verdict} |", flush=True)
        return
    if set(arguments) - set(GROUPS):
        raise SystemExit(__doc__)
    print("| Work | Result | Target | Met |\n|---|---|---|---|", flush=True)
    for group in arguments or GROUPS:
        # A child's peak memory starts from its parent's, so each group gets a fresh process.
        subprocess.run([sys.executable, __file__, "--rows", group], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
