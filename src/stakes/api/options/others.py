"""The options that only `compare`, `rule`, `apply` or `sql` takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stakes.api.options.common import Outputs
from stakes.api.options.declaration import Group, OnPage, flag, option, repeated
from stakes.api.types import Label, Path, Quantity, SqlDialect

if TYPE_CHECKING:
    from stakes.core.column_kinds import ColumnKind
    from stakes.io.tables.axes import Axis


@dataclass(frozen=True)
class MatrixLayout(Group):
    """The option of `compare` that says which way round a confusion matrix is."""

    title = "The policies to compare"

    counts_rows: "Axis | None" = option(
        "AXIS",
        "What the rows of a confusion matrix are: decisions or outcomes.",
        "It is for a matrix that does not say. Those of scikit-learn's `confusion_matrix` are outcomes. Classes "
        "without labels are 0, 1, ...",
        page=OnPage("Rows of the matrix"),
    )


@dataclass(frozen=True)
class TypedCounts(Group):
    """The option of `compare` that gives a policy's counts without a file."""

    title = MatrixLayout.title

    counts: tuple[str, ...] = repeated(
        "TEXT",
        "One policy, as 'A: tp=70 fn=30 fp=90 tn=810', 'A: sensitivity=0.7 specificity=0.9' or "
        "'A: precision=0.4 recall=0.7'.",
    )


@dataclass(frozen=True)
class CountsOutcome(Group):
    """The options of `compare` about the positive outcome."""

    title = "The outcome"

    positive: Label | None = option("LABEL", "The positive outcome of a costs file, or class of a matrix.")
    prevalence: Quantity | None = option("P", "Price rates at this share of positives, and reweight counts to it.")


@dataclass(frozen=True)
class CountsAnalysis(Group):
    """The options of `compare` that ask for more than the cheapest policy."""

    title = "Further analysis"

    vary: tuple[str, ...] = repeated(
        "NAME", "Break-even points of fp, fn, tp, tn, a parameter or prevalence; two for a map."
    )
    volume: Quantity | None = option("N", "Project each policy to N cases, with its fixed cost added once.")


@dataclass(frozen=True)
class OneCase(Group):
    """The options of `rule` that price a single case."""

    title = CountsOutcome.title

    positive: Label | None = option("LABEL", "The outcome of a costs file that the probability is of.")
    probability: tuple[str, ...] = repeated("P", "Price one case. With more outcomes, OUTCOME=P for each.")


@dataclass(frozen=True)
class SettingAside(Group):
    """The option of `apply` for rows that cannot be decided."""

    title = Outputs.title

    set_aside: Path | None = option(
        "FILE",
        "Write the rows that cannot be decided here, each with its reason. Without it, such a row is an error.",
        page=OnPage(
            "Set aside rows that cannot be decided", hint="They go to a file of their own, each with its reason."
        ),
    )


@dataclass(frozen=True)
class Database(Group):
    """The options of `sql` that describe the database and its table."""

    title = "The database"

    dialect: SqlDialect = option(
        "NAME",
        "postgres (the default), mysql (or mariadb), sqlite, duckdb, spark, databricks, bigquery, snowflake, "
        "redshift, trino, tsql or oracle.",
        "It is the database that will run the SQL.",
        default="postgres",
        page=OnPage("Database"),
    )
    exact_names: bool = flag(
        'Keep the case of column names, for a table made with quoted names such as "Score".',
        page=OnPage(
            "Keep the case of column names", hint='For a table that was made with quoted names, such as "Score".'
        ),
    )
    type: "str | Iterable[str] | Mapping[str, ColumnKind] | None" = option(
        "COL=KIND",
        "What COL holds, where the table differs from the file that made the policy: number, boolean, text or date.",
        'Such as {"vip": "boolean"} or "vip=boolean", or a list of such texts.',
        repeatable=True,
        page=OnPage(
            "Kind of a column in the database",
            hint="Where the table differs from the file, as in vip=boolean: number, boolean, text or date.",
        ),
    )
