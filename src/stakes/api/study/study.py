"""`Study` is a job as a study file holds it. This module checks one that is read, and makes one to be written."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, Self

from stakes.api.arguments import as_list
from stakes.api.options.commands import CASES, TAKES
from stakes.api.options.costs import CostOptions
from stakes.api.study.keys import Value, keys_of, outputs_of
from stakes.core.cost_document import to_document
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.io.toml_files import read_toml, toml_text

FORMAT = 1
COSTS, HASHES, DEFAULT_COMMAND = "costs", "sha256", "evaluate"
_OWN_KEYS = ("format", "command", HASHES)
_SIDES = ("cost", "profit")
_HEADING = "# A study for stakes. `stakes run FILE` runs it. Paths are relative to this file.\n"


@dataclass(frozen=True)
class Study:
    """A study is a command with all that it is given, but for its outputs.

    Attributes:
        command: The command's name.
        values: The inputs and options that are set, by keyword, as the command line would give them.
        cost_table: The costs in the form of a costs file, if the study holds them so.
        hashes: The SHA-256 of each file that was uploaded to the app, by its name.
    """

    command: str
    values: Mapping[str, Value]
    cost_table: Mapping[str, Any] | None = None
    hashes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, command: str, keywords: Mapping[str, Any], costs: CostTable | None = None) -> Self:
        """Return the study of a call, without its outputs. `costs`, if given, take the place of any among `keywords`.

        Raise if a value cannot be written, as a frame cannot.
        """
        keys = keys_of(command)
        stated = {name: x for name, x in keywords.items() if name in keys and not (costs and name in _COST_KEYS)}
        cells = _error_costs(costs) if costs else {}
        values = {name: key.value_of({**stated, **cells}.get(name)) for name, key in keys.items()}
        table = to_document(costs) if costs and not cells else None
        return cls(command, {name: x for name, x in values.items() if x is not None}, table)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read and check a study file. Its paths stay as they are written."""
        document = read_toml(Path(path).expanduser(), "a study")
        try:
            return cls._of_document(document)
        except StakesError as error:
            raise StakesError(f"{os.fspath(path)}: {error.template}") from None

    @classmethod
    def _of_document(cls, document: Mapping[str, Any]) -> Self:
        """Return the study that a file's contents state, and raise for anything unknown or of the wrong kind."""
        version, command = document.get("format", FORMAT), document.get("command", DEFAULT_COMMAND)
        if type(version) is not int or version != FORMAT:
            is_newer = type(version) is int and version > FORMAT
            advice = "Upgrade stakes to run it." if is_newer else f"Write format = {FORMAT}."
            raise StakesError(f"its format is {quoted(version)}, which this version cannot read. {advice}")
        if not isinstance(command, str) or command not in TAKES:
            raise StakesError(
                f"{quoted(command)} is no command for a study.{suggestion(str(command), TAKES)} They are "
                f"{listing(TAKES)}."
            )
        for name in sorted(document, key=lambda name: name not in _SIDES):
            _require_key(name, command)
        table = document[COSTS] if isinstance(document.get(COSTS), dict) else None
        if table and (misplaced := [name for name in table if name in keys_of(command) and name != "unit"]):
            raise StakesError(f"{quoted(misplaced[0])} stands under [costs]. Move it above the first table.")
        hashes = document.get(HASHES, {})
        if not (isinstance(hashes, dict) and all(isinstance(each, str) for each in hashes.values())):
            raise StakesError(f"{quoted(HASHES)} must be a table of files' names and their hashes.")
        keywords = {name: value for name, value in document.items() if name != COSTS or table is None}
        return replace(cls.of(command, keywords), cost_table=table, hashes=hashes)

    @property
    def keywords(self) -> dict[str, Any]:
        """The values, with the table of costs among them."""
        return {**self.values, **({} if self.cost_table is None else {COSTS: self.cost_table})}

    @property
    def files(self) -> Iterator[str]:
        """The paths of all the files that it reads."""
        for name, value in self.values.items():
            if keys_of(self.command)[name].is_path:
                yield from value if isinstance(value, tuple) else [str(value)]

    def with_paths(self, move: Callable[[str], str]) -> Self:
        """Return the study with each path as `move` gives it. Standard input stays as it is."""

        def moved(value: Value) -> Value:
            """Return one or several paths, each moved."""
            return (
                tuple(str(moved(x)) for x in value)
                if isinstance(value, tuple)
                else "-"
                if value == "-"
                else move(str(value))
            )

        keys = keys_of(self.command)
        # Today's policy, or the chosen one, may be named by its file.
        by_file = [
            name for name in ("current", "choose") if self.values.get(name) in as_list(self.values.get("policy"))
        ]
        values = {name: moved(x) if keys[name].is_path or name in by_file else x for name, x in self.values.items()}
        return replace(self, values=values)

    def read_from(self, path: str | os.PathLike[str]) -> Self:
        """Return the study, whose file is at `path`, with paths that lead from the working folder."""
        folder = os.path.dirname(os.path.expanduser(path))

        def located(name: str) -> str:
            """Return where a path of the study leads. A step up goes from the real folder, not from a link to it."""
            name = os.path.expanduser(name)
            if os.path.isabs(name) or os.pardir not in PurePath(name).parts:
                return os.path.join(folder, name)
            return _relative(os.path.join(os.path.realpath(folder), name), os.curdir)

        return self.with_paths(located)

    def written_to(self, path: str | os.PathLike[str]) -> Self:
        """Return the study with paths that lead from a file at `path`. An absolute one that lies elsewhere stays."""
        folder = os.path.dirname(os.path.expanduser(path)) or os.curdir

        def from_study(name: str) -> str:
            """Return the path as the study holds it."""
            relative = _relative(os.path.expanduser(name), folder)
            is_kept = os.path.isabs(os.path.expanduser(name)) and relative.startswith(os.pardir)
            return name if is_kept else PurePath(relative).as_posix()

        return self.with_paths(from_study)

    @property
    def with_bare_names(self) -> Self:
        """The study without any folder's name, as a memo carries it."""
        return self.with_paths(lambda path: PurePath(path).name)

    def replacing(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the study's keywords with those `given` in their place. None takes one away.

        A file or table of costs takes the place of all the study's costs. Both errors' costs replace its table.
        Typed counts and files of counts replace each other.
        """
        has_both = all(given.get(name) is not None for name in ("fp", "fn"))
        replaces_all = given.get(COSTS) or (has_both and COSTS in self.keywords)
        kept = {name: x for name, x in self.keywords.items() if not (replaces_all and name in _COST_KEYS)}
        if given.get(CASES) or given.get("counts"):
            kept = {name: x for name, x in kept.items() if name not in (CASES, "counts")}
        return {name: value for name, value in {**kept, **given}.items() if value is not None}

    @property
    def document(self) -> dict[str, Any]:
        """The contents of the study's file."""
        keys = keys_of(self.command)
        values = {name: keys[name].as_written(value) for name, value in self.values.items()}
        tables = {COSTS: self.cost_table, HASHES: self.hashes}
        return {"format": FORMAT, "command": self.command, **values, **{name: x for name, x in tables.items() if x}}

    @property
    def text(self) -> str:
        """The study's file, as TOML."""
        return _HEADING + toml_text(self.document)


_COST_KEYS = CostOptions.declared().keys()


def _error_costs(costs: CostTable) -> dict[str, str | None]:
    """Return fp, fn, tp, tn and unit if those alone state the costs, and otherwise nothing. An open cost is None."""
    cells = {costs.cell_name(a, y): costs.cells[a][y] for a, y in costs.positions()}
    is_open = {
        name: name in cells and each.value is None and each.low is None for name, each in costs.parameters.items()
    }
    has_more = costs.fixed_costs or costs.scope or costs.omitted or not all(is_open.values())
    if not costs.shorthand or has_more or any(part.name for cell in cells.values() for part in cell):
        return {}
    texts = {name: cell[0].text for name, cell in cells.items() if cell[0].text != "0" or name in ("fp", "fn")}
    return {name: None if name in is_open else text for name, text in texts.items()} | {"unit": costs.unit}


def _require_key(name: str, command: str) -> None:
    """Raise unless a study of this command may have the key, and say what was likely meant."""
    known = [*_OWN_KEYS, *keys_of(command)]
    if name in known:
        return
    if name.replace("-", "_") in outputs_of(command):
        raise StakesError(f"{quoted(name)} is an output, and a study names none. Give it when you run the study.")
    if name in _SIDES:
        raise StakesError(
            f"{quoted(name)} belongs in a costs file. In a study, name that file with costs = 'FILE', or write its "
            f"tables as [costs.{name}.ACTION]."
        )
    others = [each for each in TAKES if name in keys_of(each)]
    hint = f" It is a key for {listing(others)}." if others else suggestion(name.replace("-", "_"), known)
    raise StakesError(f"{quoted(name)} is no key of a study for {command}.{hint}")


def _relative(path: str, folder: str) -> str:
    """Return the path from a folder to a file, past any links to folders. On another drive there is none."""
    whole = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    start = os.path.realpath(folder)
    return os.path.relpath(whole, start) if PurePath(whole).drive == PurePath(start).drive else whole
