"""This module finds the data files of a folder or pattern, and the columns that their folders' names give."""

import glob
import os
import re
from pathlib import Path
from urllib.parse import unquote

from stakes.core.errors import StakesError

_LEFT_BY_WINDOWS = re.compile(r"(?i)thumbs\.db|desktop\.ini|~\$.*|.*:Zone\.Identifier")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_delta_table(folder: Path) -> bool:
    """Return whether the folder is the root of a Delta Lake table, which has a log."""
    return (folder / "_delta_log").is_dir()


def split_pattern(pattern: str) -> tuple[Path, tuple[str, ...]]:
    """Split a glob pattern before its first wildcard: `data/*/a.csv` gives the folder `data` and ("*", "a.csv")."""
    names = Path(pattern).parts
    fixed = next((depth for depth, name in enumerate(names) if re.search(r"[*?[]", name)), len(names))
    return Path(*names[:fixed]), names[fixed:]


def parts_of(given: str) -> tuple[Path, list[Path]]:
    """Return the folder that was named, or that a pattern starts from, and the sorted data files under it.

    Raise if there are none, or if they belong to a Delta, Hudi or Iceberg table.
    """
    pattern = os.path.expanduser(given)
    root = Path(pattern).absolute()
    if is_folder := root.is_dir():
        candidates = list(root.rglob("*"))
    else:
        candidates = [Path(match).absolute() for match in glob.glob(pattern, recursive=True)]
        root = split_pattern(pattern)[0].absolute()
    # Spark writes an empty file for a partition without rows.
    files = sorted(
        path
        for path in candidates
        if path.is_file() and path.stat().st_size and not any(map(_is_bookkeeping, path.relative_to(root).parts))
    )
    if not files:
        raise StakesError(f"{given} holds no files." if is_folder else f"There is no file {given}.")
    for folder in sorted({above for parent in {file.parent for file in files} for above in (parent, *parent.parents)}):
        _refuse_versioned_table(folder, given)
    return root, files


def partitions(path: Path) -> dict[str, str | None]:
    """Return the columns and values given by Hive-style folders above a file, such as `month=3`."""
    pairs = (name.split("=") for name in path.parent.parts if name.count("=") == 1)
    return {key: None if value in ("", _NO_VALUE) else unquote(value) for key, value in pairs}


def _is_bookkeeping(name: str) -> bool:
    """Return whether a file or folder of this name holds no data, but was left by Spark, Hive or Windows.

    Spark and Hive keep their records, and the files of unfinished jobs, under names with a dot or an underscore first.
    """
    is_hidden = name.startswith(".") or (name.startswith("_") and "=" not in name)
    return is_hidden or bool(_LEFT_BY_WINDOWS.fullmatch(name))


def _refuse_versioned_table(folder: Path, given: str) -> None:
    """Raise if the folder is a Delta, Hudi or Iceberg table. `given` is what the user typed.

    Such a table keeps the files that it has replaced, and only its log tells them from the current ones.
    """
    export = "Export its current version as Parquet"
    if is_delta_table(folder):
        kind, advice = "Delta", "Name that folder itself, and its current version is read"
    elif (folder / ".hoodie").is_dir():
        kind, advice = "Hudi", export
    elif any((folder / "metadata").glob("*.metadata.json*")):
        kind, advice = "Iceberg", export
    else:
        return
    raise StakesError(f"{given} has files of the {kind} table {folder}, which may include replaced rows. {advice}.")
