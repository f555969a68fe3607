"""`--rename` reads some columns of a source under other names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import column_and_period, name_key


@dataclass(frozen=True)
class Renaming:
    """This holds pairs of a column's name in the source, and the name that it is read under.

    With `is_optional`, a source need not have the columns, as when test cases already use the new names.
    """

    pairs: tuple[tuple[str, str], ...] = ()
    is_optional: bool = False

    @classmethod
    def of(cls, given: object) -> "Renaming":
        """Parse the option, which is a text such as `Method=model`, several such, or a mapping."""
        if isinstance(given, Renaming):
            return given
        items = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
        pairs = [pair for item in items for pair in _pairs_in(item)]
        for names in zip(*pairs, strict=True):
            keys = list(map(name_key, names))
            if repeated := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
                raise StakesError(f"{Arg.RENAME} names {quoted(repeated[0])} twice.")
        return cls(tuple(pairs))

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def new_name(self, header: str) -> str:
        """Return the name that the column with this header is read under."""
        return next((new for old, new in self.pairs if name_key(old) == name_key(header)), header)

    def old_name(self, name: str) -> str:
        """Return the header of the column that is read under this name. A period, as in `opened:week`, is kept."""
        stem, period = column_and_period(name)
        for old, new in self.pairs:
            if name_key(new) == name_key(name):
                return old
            if period and name_key(new) == name_key(stem):
                return f"{old}:{period}"
        return name

    def applied_to(self, headers: Sequence[str], source: str) -> list[str]:
        """Return the headers under their new names. Raise if `source` lacks a column, or would have a name twice."""
        renamed, present = list(map(self.new_name, headers)), [x.strip() for x in headers if x.strip()]
        for old, new in self.pairs:
            if name_key(old) not in map(name_key, headers):
                if self.is_optional:
                    continue
                raise StakesError(
                    f"{source} has no column {quoted(old)} ({Arg.RENAME}). Its columns are {listing(present, 40)}."
                    f"{suggestion(old, present)}"
                )
            if sum(name_key(each) == name_key(new) for each in renamed) > 1:
                raise StakesError(
                    f"With {Arg.RENAME}, {source} would have two columns named {quoted(new)}. Rename the other one too."
                )
        return renamed


def _pairs_in(item: object) -> Iterable[tuple[str, str]]:
    """Return the old and new names in one value of the option. The new name follows the last equals sign."""
    if isinstance(item, Mapping):
        pairs = [(str(old).strip(), str(new).strip()) for old, new in item.items()]
    else:
        old, _, new = str(item).rpartition("=")
        pairs = [(old.strip(), new.strip())]
    if not all(old and new for old, new in pairs):
        raise StakesError(f"{Arg.RENAME} takes the old name and the new, as in 'Method=model', not {quoted(item)}.")
    return pairs


NO_RENAMING = Renaming()
