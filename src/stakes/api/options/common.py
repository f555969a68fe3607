"""These groups of options are shared by several functions and commands.

Each takes those that can have an effect there.
"""

from dataclasses import dataclass

from stakes.api.options.declaration import Group, OnPage, PageFold, flag, option, repeated
from stakes.api.types import DateOrder, DecimalMark, Maps, Path, Quantity, Renames
from stakes.core.arguments import Arg


@dataclass(frozen=True)
class Reading(Group):
    """The options that say how to read a file."""

    title = "Reading files"

    drop_missing: bool = flag(
        "Drop and count the rows that lack a needed value.",
        page=OnPage("Skip incomplete rows", PageFold.FILE, 3, hint="The answer says how many lacked a needed value."),
    )
    sheet: str | None = option("NAME", "The worksheet to read.", page=OnPage(fold=PageFold.FILE, position=1, hint=""))
    encoding: str | None = option(
        "NAME", "The text encoding, such as cp1252.", page=OnPage(fold=PageFold.FILE, position=7)
    )
    separator: str | None = option(
        "CHAR", "The column separator, such as ';' or tab.", page=OnPage(fold=PageFold.FILE, position=6)
    )
    decimal: DecimalMark | None = option(
        "MARK", "The decimal mark: '.' or ','.", page=OnPage("Decimal mark", PageFold.FILE, 4, hint="")
    )
    range: str | None = option(
        "CELLS", "Part of a sheet, header included, such as B6:E206.", page=OnPage("Cells", PageFold.FILE, 2)
    )
    date_order: DateOrder | None = option(
        "ORDER",
        "How to read 01/02/2026: dmy or mdy.",
        page=OnPage(fold=PageFold.FILE, position=5, hint="How to read 01/02/2026."),
    )
    rename: Renames | None = option(
        "OLD=NEW",
        "Read a column of the first file under another name.",
        'Such as {"Method": "model"} or "Method=model", or a list of such texts.',
        repeatable=True,
        page=OnPage("Rename a column", PageFold.FILE, 8, hint="The file's name and the new one, as in Method=model."),
    )
    map: Maps | None = option(
        "LABELS",
        "Read a column's labels as others or as numbers, as in 'COL: A=X, B=Y, *=Z'. * is every other label.",
        'Such as {"grade": {"low": 1, "high": 2}} or "grade: low=1, high=2", or a list of such texts.',
        repeatable=True,
        page=OnPage(
            "Read labels as others",
            PageFold.FILE,
            9,
            hint="Such as grade: low=1, medium=2, high=3. Or state: fraud=1, *=0, where * is every other label.",
        ),
    )


@dataclass(frozen=True)
class Outputs(Group):
    """The options that say what a run prints and writes."""

    title = "What to print and write"

    show: tuple[str, ...] = repeated(
        "NAME",
        "Also print that section, or all. The answer's last line names them, but for decision-curve and cost-curve.",
        "Without costs it takes measures, gains, cutoffs, decision-curve and cost-curve, and gives only those.",
    )
    save: Path | None = option("FILE", "Write the policy that the answer describes, for `apply` and `sql`.")
    choose: str | None = option(
        "NAME",
        "Describe and save this policy, in place of the recommended one. A model's name is enough.",
        "It also becomes the result's `policy`.",
        page=OnPage("Rule to use"),
    )
    report: tuple[Path, ...] = repeated("FILE", "Write the decision memo: .html, .xlsx or .md.")
    gate: Quantity | None = option(
        "MARGIN",
        f"Fail, and save no rule, unless a new model surely costs at most this much more than {Arg.CURRENT}: a "
        "percentage such as 2%, or money for a case. The command then exits 1.",
        'A percentage is text, as in "2%". A failure raises nothing: read `gate.passed` of the result.',
    )


@dataclass(frozen=True)
class Deciding(Group):
    """The options for deciding new cases with a saved policy."""

    title = "Deciding"

    tie_break: str | None = option(
        "COL", "Under a capacity, cases that tie for the last places go by lowest COL.", page=OnPage("Break ties by")
    )
    decision_column: str = option(
        "NAME",
        "The name of the added column of actions (default decision).",
        default="decision",
        page=OnPage("Name of the decision column", hint=""),
    )
    cost_column: str | None = option(
        "NAME",
        "The name of the added column of costs (default expected_cost).",
        page=OnPage("Name of the cost column", hint=""),
    )
