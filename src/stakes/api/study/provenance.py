"""A result records how to run it again, and what its study carried over to other cases."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from stakes.api.arguments import as_list
from stakes.api.options.commands import CASES
from stakes.api.study.study import Study
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing
from stakes.core.results import Caveat

AnyResult = TypeVar("AnyResult")


def study_of_call(command: str, keywords: Mapping[str, Any], costs: CostTable | None = None) -> Study | None:
    """Return the study of a Python call, or None if the call has data that a study cannot hold.

    Cases that are a frame are left for whoever runs the study to give.
    """
    cases = keywords.get(CASES)
    are_files = all(isinstance(x, str | os.PathLike) for x in (cases if isinstance(cases, list | tuple) else [cases]))
    with suppress(StakesError):
        if not (costs and costs.arrays):
            study = Study.of(command, {**keywords, CASES: cases if are_files else None}, costs)
            # As a table, the two errors' costs no longer say which outcome is positive.
            is_unsaid = costs and costs.shorthand and study.cost_table and "positive" not in study.values
            return (
                replace(study, values={**study.values, "positive": costs.outcomes[0]}) if costs and is_unsaid else study
            )
    return None


def recorded(result: AnyResult, call: str, study: Study | None, notes: Sequence[Caveat] = ()) -> AnyResult:
    """Return a copy of a result whose reports give `call` and `study` as ways to run it again, with more caveats."""
    own: Any = result
    changes = {"reproduce": call, "study": study and study.with_bare_names.text, "caveats": (*notes, *own.caveats)}
    exact = {"exact": replace(own.exact, **changes)} if hasattr(own, "exact") else {}
    copy: AnyResult = replace(own, **changes, **exact)
    return copy


def carried_over(study: Study, given: Mapping[str, Any]) -> Iterator[Caveat]:
    """Yield the caveats on running a study, with the options `given`, on other cases than it was written for."""
    kept = replace(study, values={name: value for name, value in study.values.items() if name not in given})
    changed = [os.path.basename(path) for path in kept.files if _differs(path, study.hashes)]
    if changed:
        yield Caveat("study-file-changed", f"{listing(changed)} has changed since the study was saved.")
    own, other = study.values.get(CASES), given.get(CASES)
    is_same = other is None or (isinstance(own, str) and _is_same_file(own, other))
    if (trusted := as_list(kept.values.get("trust"))) and (changed or not is_same):
        yield Caveat(
            "trust-carried-over",
            f"The study vouches for {listing(trusted)}, so the usual checks of that were skipped here too, although "
            "these are other cases than it was written for.",
        )


def file_hash(path: str) -> str:
    """Return the SHA-256 of a file."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _differs(path: str, hashes: Mapping[str, str]) -> bool:
    """Return whether a file is there, and has another hash than the one that is recorded for its name."""
    recorded_hash = hashes.get(os.path.basename(path))
    return recorded_hash is not None and os.path.isfile(path) and file_hash(path) != recorded_hash


def _is_same_file(path: str, other: object) -> bool:
    """Return whether `other` is a path that leads to the same place."""
    return isinstance(other, str | os.PathLike) and os.path.realpath(other) == os.path.realpath(path)
