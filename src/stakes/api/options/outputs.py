"""The files that a run writes."""

# ruff: noqa: RUF009 - `option` and `repeated` return a `field`

from dataclasses import dataclass

from stakes.api.options.declaration import Group, option, repeated
from stakes.api.types import Path
from stakes.core.arguments import Arg


@dataclass(frozen=True)
class Outputs(Group):
    title = "Files to write"

    save: Path | None = option("FILE", "Write the best policy, for `apply` and `sql`.")
    choose: str | None = option(
        "NAME", f"With {Arg.SAVE}, write this policy instead.", "It also becomes the result's `policy`."
    )
    report: tuple[Path, ...] = repeated("FILE", "Write the decision memo: .html, .xlsx or .md.")
