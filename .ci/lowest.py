"""Print pip constraints that hold each requirement in pyproject.toml at its lower bound."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
requirements = chain(project["dependencies"], *project["optional-dependencies"].values())
# A constraint may not name extras.
pins = {re.sub(r"(\[.*\])?>=", "==", requirement, count=1) for requirement in requirements if ">=" in requirement}
print(*sorted(pins), sep="\n")
