"""The page opens and saves studies. Only one that was named on the command line may open a path."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PureWindowsPath
from typing import Self

from stakes.api.arguments import as_list
from stakes.api.options.commands import CASES
from stakes.api.policy import load_policy
from stakes.api.study.keys import Value, keys_of
from stakes.api.study.provenance import file_hash
from stakes.api.study.study import Study
from stakes.core.errors import StakesError, listing
from stakes.core.words import series
from stakes.io.toml_files import read_toml

STUDY, NEEDED, FILE_NAME = "study", "needed", "study.toml"
_ANY_CASES = "the cases"


def is_policy(path: Path) -> bool:
    """Return whether the file is a saved policy, which holds its costs."""
    with suppress(StakesError):
        return path.suffix.lower() == ".json" and bool(load_policy(path))
    return False


def is_study(path: str | Path) -> bool:
    """Return whether a file is TOML that is not a costs file. A damaged one is, so that opening it says why."""
    if PurePath(path).suffix.lower() != ".toml":
        return False
    try:
        return not {"cost", "profit"} & read_toml(Path(path), "a study").keys()
    except StakesError:
        return True


@dataclass(frozen=True)
class Kept:
    """This is what an opened study had besides the page's job, which saving it again must not lose.

    Attributes:
        values: Its keys that the page has no box for, such as `gate`.
        paths: By the absolute path of each file that was opened in place, that path as the study wrote it.
    """

    values: Mapping[str, Value] = field(default_factory=dict)
    paths: Mapping[str, str] = field(default_factory=dict)


def saved_study(study: Study, kept: Kept) -> bytes:
    """Return a study's file. It has the name and hash of each upload, and the path of a file that is read in place."""
    hashes = {PurePath(path).name: file_hash(path) for path in study.files if not os.path.isabs(path)}
    own = {name: value for name, value in kept.values.items() if name in keys_of(study.command)}
    study = replace(study, values={**study.values, **own}, hashes=hashes)
    return study.with_paths(lambda path: kept.paths.get(path, path)).text.encode()


@dataclass(frozen=True)
class Opening:
    """This is a study on its way into the page, which may still lack some of its files.

    Attributes:
        name: The name of its file.
        needed: By the name of its box, the study's path of each file that the user is asked for.
        brought: By that path, where each file is that has come.
        written: By that path, how the study's own file has it.
    """

    name: str
    study: Study
    needed: dict[str, str]
    brought: dict[str, str] = field(default_factory=dict)
    written: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_path(cls, path: str) -> Self:
        """Start to open the study or the saved policy that was named on the command line."""
        study = Study.load(path) if is_study(path) else Study("evaluate", {"policy": (path,)})
        located = study.read_from(path).with_paths(os.path.abspath)
        opening = cls._of(Path(path).name, located, may_open_paths=True)
        return replace(opening, written=dict(zip(located.files, study.files, strict=True)))

    @classmethod
    def of_upload(cls, name: str, draft: Path) -> Self:
        """Start to open an uploaded study or saved policy, which is called `name` and lies at `draft`."""
        if not (is_policy(draft) or draft.suffix == ".toml"):
            raise StakesError(f"{name} is neither a study nor a saved policy. If it holds cases, bring it as those.")
        try:
            study = Study("evaluate", {"policy": (name,)}) if is_policy(draft) else Study.load(draft)
        except StakesError as error:
            raise StakesError(error.template.replace(str(draft), name)) from None
        return cls._of(name, study, may_open_paths=False)

    @classmethod
    def _of(cls, name: str, study: Study, *, may_open_paths: bool) -> Self:
        """Start to open a study. Raise if it is of a job that the page cannot do."""
        if study.command not in ("evaluate", "compare", "monitor"):
            raise StakesError(f"The page cannot show the job in {name}. Use the command stakes run {name}.")
        if not study.values.keys() & {CASES, "counts"}:
            study = replace(study, values={**study.values, CASES: _ANY_CASES})
        at_hand = {path for path in study.files if may_open_paths and os.path.isabs(path) and _exists(path)}
        lacking = (path for path in dict.fromkeys(study.files) if path not in at_hand)
        return cls(name, study, {f"{NEEDED}.{number}": path for number, path in enumerate(lacking)})

    @property
    def names(self) -> dict[str, str]:
        """By its box, what to call each file that has yet to come."""
        return {box: PureWindowsPath(path).name for box, path in self.needed.items() if path not in self.brought}

    @property
    def at_hand(self) -> Study:
        """The study, with each file at the place where the app reads it."""
        return self.study.with_paths(lambda path: self.brought.get(path, path))

    @property
    def changed(self) -> list[str]:
        """The names of the files that are not the study's own, by their hashes or, without one, by their names."""
        names = {path: PureWindowsPath(path).name for path in self.study.files}
        known = {path: self.study.hashes[name] for path, name in names.items() if name in self.study.hashes}
        unhashed = (path for path in self.brought if path not in known and path != _ANY_CASES)
        renamed = [name for path in unhashed if (name := PurePath(self.brought[path]).name) != names[path]]
        return renamed + [
            PurePath(self.brought.get(path, path)).name
            for path, digest in known.items()
            if file_hash(self.brought.get(path, path)) != digest
        ]

    def notes(self, left_out: Sequence[str]) -> Iterator[str]:
        """Yield what the user should know once the study is open. `left_out` are its keys that the page lacks."""
        cases, changed = str(self.study.values.get(CASES)), self.changed
        if changed:
            yield f"{series(changed)} is not the file that {self.name} was saved with, so the answer may differ."
        is_unknown = cases in self.brought and PureWindowsPath(cases).name not in self.study.hashes
        if (trusted := as_list(self.study.values.get("trust"))) and (changed or is_unknown):
            yield f"The study vouches for {listing(trusted)}, so its usual checks are skipped on these cases too."
        if left_out:
            yield (
                f"The page does not use {series(left_out)}. A study that you save from here keeps that for stakes run."
            )


def _exists(path: str) -> bool:
    """Return whether a path is a file or a folder, or is a pattern, which only reading it can tell."""
    return os.path.isfile(path) or os.path.isdir(path) or "*" in path
