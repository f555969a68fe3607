"""A policy as one SQL expression, whose value is the name of the action."""

from stakes.backends.sql.vendors import BY_NAME
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.core.policy import PolicySpec
from stakes.deploy.sql.decision import Decision
from stakes.deploy.sql.kinds import StatedKinds, booleans_in_text, kinds_for

DIALECTS = tuple(BY_NAME)
_ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "tsql", "mssql": "tsql"}


def dialect_named(name: str) -> str:
    """Return our name for the dialect that the user named, perhaps by an alias. Raise if it is unknown."""
    dialect = _ALIASES.get(name_key(name), name_key(name))
    if dialect not in DIALECTS:
        raise StakesError(f"{Arg.DIALECT} takes one of {listing(DIALECTS)}, not {quoted(name)}.")
    return dialect


def policy_sql(
    spec: PolicySpec,
    dialect: str = DIALECTS[0],
    tie_break: str | None = None,
    exact_names: bool = False,
    type: StatedKinds = None,
) -> str:
    """Return the SQL expression that decides as the policy does. A row that `apply` would refuse gets null."""
    vendor = BY_NAME[dialect_named(dialect)]
    spec.check_tie_break(tie_break)
    if exact_names and vendor.plain_name is None:
        raise StakesError(f"{Arg.EXACT_NAMES} has no effect: for {vendor.name}, names always keep their case.")
    names = {*spec.table_columns, *filter(None, [tie_break])}
    kinds = kinds_for(spec, type)
    target = vendor({} if exact_names else vendor.folded_names(names), kinds, booleans_in_text(spec, kinds), spec.maps)
    return target.write(Decision(spec, target, tie_break).node())
