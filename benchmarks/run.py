"""Prints the tables of docs/how-it-works/performance.md. Run it while the machine is otherwise idle.

python benchmarks/run.py [GROUP ...]

The groups are commands, everyday, constraints, large, monitor, second_score, app, sweeps, grouping, intervals,
estimator and one_case.
"""

import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module

import commands
import everyday
from measuring import Row

GROUPS = (
    "commands",
    "everyday",
    "constraints",
    "large",
    "monitor",
    "second_score",
    "app",
    "sweeps",
    "grouping",
    "intervals",
    "estimator",
    "one_case",
)


def rows(group: str) -> Iterator[Row]:
    whole_commands = {
        "commands": (commands.start_up, commands.ten_million),
        "everyday": (everyday.demo, everyday.sizes, everyday.extras),
        "constraints": (everyday.constraints,),
        "large": (everyday.large_demo, commands.large),
    }
    return commands.run(*whole_commands[group]) if group in whole_commands else import_module(group).run()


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
