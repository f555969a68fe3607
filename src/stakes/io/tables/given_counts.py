"""This module holds confusion counts as they were given, and parses typed ones without importing any file reader."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stakes.core.arguments import Arg
from stakes.core.counts import CELLS, RATES, Counts, counts_from
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import exact
from stakes.core.results import Caveat, Source
from stakes.io.reading.options import ReadOptions

RATE_KEYS = (*RATES, "prevalence")
OTHER_KEYS = ("n", "threshold", "auc", "fixed_cost")


@dataclass(frozen=True)
class CountsInput:
    """This holds the counts of each named policy, with their sources and the notes from reading them.

    `positives` are the classes that printouts call positive. `takes_rows` says that --counts-rows applied.
    """

    policies: list[tuple[str, Counts]] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    notes: list[Caveat] = field(default_factory=list)
    positives: list[str] = field(default_factory=list)
    takes_rows: bool = False

    def __add__(self, other: "CountsInput") -> "CountsInput":
        """Return the policies, sources and notes of both inputs together."""
        return CountsInput(
            self.policies + other.policies,
            self.sources + other.sources,
            self.notes + other.notes,
            self.positives + other.positives,
            self.takes_rows or other.takes_rows,
        )


def parse_counts(text: str) -> tuple[str, Counts]:
    """Return the model's name and counts from a text such as `A: tp=70 fn=30 fp=90 tn=810`."""
    where = f"{Arg.COUNTS.given(quoted(text))}"
    model, _, rest = text.rpartition(":")
    pairs = [item.split("=") for item in re.split(r"[,;]?\s+|[,;](?=[A-Za-z])", re.sub(r"\s*=\s*", "=", rest.strip()))]
    if not model.strip() or any(len(pair) != 2 for pair in pairs):
        raise StakesError(f"{where} must look like 'A: tp=70 fn=30 fp=90 tn=810'.")
    values = {key.lower(): exact(value, f"{where}: {quoted(key)}") for key, value in pairs}
    if len(values) < len(pairs) or "cells" in values:
        raise StakesError(f"{where} must give each of {listing([*CELLS, *RATE_KEYS, *OTHER_KEYS])} at most once.")
    return model.strip(), counts_from(values, where)


def for_later_files(options: ReadOptions) -> ReadOptions:
    """Return the options for a file of counts after the first, which need not have the columns that are renamed."""
    return replace(options, rename=replace(options.rename, is_optional=True))


def refuse_renaming(options: ReadOptions, source: str) -> None:
    """Raise if columns must be renamed, since `source` has none."""
    if options.rename and not options.rename.is_optional:
        raise StakesError(f"{Arg.RENAME} has no effect on {source}, which has no named columns.")


def is_document(source: object) -> bool:
    """Return whether the source is one table of counts as JSON would hold it, and not the counts of several models.

    That is a list of records, scikit-learn's report, a matrix beside its labels, or the figures of one policy.
    """
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(each, Mapping) for each in source)
    if not isinstance(source, Mapping):
        return False
    return "macro avg" in source or source.keys() >= {"labels", "matrix"} or len(source.keys() & {*CELLS, *RATES}) > 1


def is_array(source: object) -> bool:
    """Return whether the source is bare numbers with no labels: nested lists, or an array like NumPy's."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(row, list | tuple) or is_array(row) for row in source)
    return hasattr(source, "tolist") and getattr(source, "ndim", 0) > 0 and not hasattr(source, "index")
