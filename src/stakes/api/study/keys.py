"""The keys of a study come from the declarations of its command's options. This module reads and writes their values.

In a `Study`, a value is as the command line gives it: a text, a tuple of texts, True or the seed's integer.
"""

import datetime
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from numbers import Real
from os import PathLike, fspath

from stakes.api.options.commands import CASES, POLICY, TAKES
from stakes.api.options.declaration import Option
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import parse_maps

Value = str | bool | int | tuple[str, ...]

_INPUTS = {CASES: "The file of cases or counts.", POLICY: "The saved policy."}


@dataclass(frozen=True)
class Key:
    """This is one key of a study, with the declaration of its option."""

    name: str
    option: Option
    is_whole_number: bool = False

    @property
    def is_path(self) -> bool:
        """Whether its values are files to read."""
        return self.option.metavar == "FILE"

    @property
    def takes_a_table(self) -> bool:
        """Whether it may be a table of names and values, such as `capacity = { review = 200 }`."""
        return self.option.is_repeatable and (self.name == "map" or "=" in (self.option.metavar or ""))

    def value_of(self, given: object) -> Value | None:
        """Return a value from a file or a Python call as the command line would give it, or None if it is not set."""
        if given is None or (given is False and self.option.metavar is None):
            return None
        if self.option.metavar is None or self.is_whole_number:
            kind, wanted = (int, "a whole number") if self.is_whole_number else (bool, "true or false")
            if not isinstance(given, int) or type(given) is not kind:
                raise StakesError(f"{quoted(self.name)} must be {wanted}, not {quoted(given)}.")
            return given
        return (tuple(self._texts(given)) or None) if self.option.is_repeatable else self._text(given)

    def _texts(self, given: object) -> Iterator[str]:
        """Yield each value of a repeatable option, from one value, a list or a table."""
        if not (isinstance(given, Mapping) and self.takes_a_table):
            yield from map(self._text, given if isinstance(given, list | tuple) else [given])
        elif self.name == "map":
            yield from map(str, parse_maps(given))
        else:
            yield from (f"{name}={self._text(value)}" for name, value in given.items())

    def _text(self, given: object) -> str:
        """Return one value as text. Raise for a list, a table or data."""
        if isinstance(given, str | PathLike):
            return str(fspath(given))
        if isinstance(given, bool | datetime.date) and not self.is_path:
            return str(given).lower()
        if isinstance(given, Real) and not self.is_path:
            return str(float(given) if isinstance(given, Fraction) else given)
        wanted = "the name of a file" if self.is_path else "a text or a number"
        found = "a table" if isinstance(given, dict) else f"a {type(given).__name__}"
        raise StakesError(f"{quoted(self.name)} takes {wanted}, not {found}.")

    def as_written(self, value: Value) -> object:
        """Return a value as the file holds it, with a single value out of its list and a plain number as a number."""
        if isinstance(value, tuple):
            return self.as_written(value[0]) if len(value) == 1 else list(map(self.as_written, value))
        return _as_number(value) if isinstance(value, str) and self.option.takes_numbers else value


def _as_number(text: str) -> str | float:
    """Return the number that would be read back as this very text, or else the text."""
    for kind in (int, float):
        try:
            if str(number := kind(text)) == text and math.isfinite(number) and abs(number) < 2**53:
                return number
        except (ValueError, OverflowError):
            continue
    return text


@cache
def keys_of(command: str) -> dict[str, Key]:
    """Return the keys that a study of this command may have, by name: its inputs, and each option that is no output."""
    takes = TAKES[command]
    inputs = (Key(x, Option("FILE", _INPUTS[x], is_repeatable=takes.has_many_cases)) for x in takes.inputs)
    options = (Key(x.keyword, x.option, x.is_whole_number) for x in takes.options if not x.is_output)
    return {key.name: key for key in (*inputs, *options)}


@cache
def outputs_of(command: str) -> set[str]:
    """Return the keywords that name a file for this command to write, or the form of what it prints."""
    return {"output", "json", "save_study", *(each.keyword for each in TAKES[command].options if each.is_output)}
