"""The options that only `compare`, `apply` or `sql` takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stakes.api.options.common import Outputs
from stakes.api.options.declaration import Group, OnPage, flag, option
from stakes.api.types import Path, SqlDialect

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
