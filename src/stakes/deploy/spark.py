"""Adding a policy's decisions to a Spark frame."""

import warnings
from contextlib import ExitStack

import numpy as np
import polars as pl
from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from stakes.analysis.capacity.pool import Pool
from stakes.backends.spark.expressions import column_name, with_terms
from stakes.backends.spark.stable_rows import keep
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import name_key
from stakes.core.policy import DECISION, EXPECTED_COST, PolicySpec
from stakes.core.terms import Term
from stakes.deploy.inputs import decision_term, expected_costs, has_no_expected_cost, wanted_by
from stakes.deploy.ties import Contests, would_sort_wrongly
from stakes.io.cases.checks import policy_checks
from stakes.io.cases.layout import GROUP
from stakes.io.reading.headers import holds
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.spark.columns import FIRST_ROWS, Labels, by_position, with_codes
from stakes.io.spark.loading import NAME
from stakes.io.spark.reader import SparkReader

_CODE, _CONTEST, _OPEN, _SPEND, _REACHED, _SPENT, _ACTION = map(
    terms.code, ("code", "contest", "open", "spend", "reached", "spent", "action")
)


def decide_spark(policy: PolicySpec, frame: DataFrame, tie_break: str | None) -> DataFrame:
    """Return the Spark frame with columns for the policy's decision and, if the rule gives one, the expected cost.

    Under a capacity or a budget, jobs run now to find the cutoffs. Otherwise the result is lazy, and a bad row fails
    the job that reaches it.
    """
    decider = policy.decider
    names = [DECISION, EXPECTED_COST] if decider.pricing else [DECISION]
    policy.check_tie_break(tie_break)
    if taken := [name for name in frame.columns if name_key(name) in names]:
        raise StakesError(f"{NAME} already has a column {quoted(taken[0])}. Rename or drop it.")
    wanted = {column_name(term): column for term, column in wanted_by(policy).items()}
    excused = {column_name(terms.column(name)): decider.knock_outs.decides_case for name in policy.excused_scores}
    absent = [x.name for x in wanted.values() if x.may_be_absent and not holds(frame.columns, x)]
    whole = frame.select("*", *(sql.lit(None).alias(name) for name in absent))
    reader = SparkReader(
        whole, NAME, wanted, list(policy_checks(policy)), ReadOptions(map=policy.maps), excused=excused
    )
    if not policy.batch_limits:
        decided = _with_code(reader.typed, _ACTION, decision_term(policy), reader)
    else:
        decided = _within_capacity(policy, frame, reader, tie_break)
    added = [sql.get(sql.lit(list(policy.decisions)), sql.col(column_name(_ACTION)).cast("int"))]
    if decider.pricing:
        is_unknown = has_no_expected_cost(policy)
        expected = terms.select(_ACTION, [*expected_costs(policy), *(0.0 for _ in policy.awaited)])
        if policy.awaited:
            waits = len(policy.costs.actions) <= _ACTION
            is_unknown = waits if is_unknown is None else is_unknown | waits
        decided, [cost, *tests] = with_terms(decided, [expected, *([] if is_unknown is None else [is_unknown])])
        added.append(sql.expr(f"IF({tests[0]}, NULL, {cost})" if tests else cost))
    return decided.select(*by_position(frame).columns, *added).toDF(*frame.columns, *names)


def _with_code(frame: DataFrame, code: Term, value: Term, guard: SparkReader | None = None) -> DataFrame:
    """Return the frame with a new column that holds the formula `value`, named so that the term `code` refers to it.

    With `guard`, a row with bad input fails the job. The column comes from `stack`, so that a filter on it neither
    copies its formula nor skips the guard.
    """
    frame, [text] = with_terms(frame, [value])
    number = sql.expr(text) if guard is None else guard.guarded(sql.expr(text))
    return frame.select("*", sql.stack(sql.lit(1), number).alias(column_name(code)))


def _within_capacity(policy: PolicySpec, frame: DataFrame, reader: SparkReader, tie_break: str | None) -> DataFrame:
    """Return the cases with a column for the index of their action, allocated within the policy's capacity or budget.

    Tied cases are served in the order of the column `tie_break`, and then of a hash of the row. Raise for a stream.
    """
    if frame.isStreaming:
        raise StakesError("A capacity spans a whole batch, but this frame is a stream. Decide in foreachBatch.")
    order = [] if tie_break is None else _tie_order(frame, reader, tie_break)
    inspection, cases, group = reader.inspect(), reader.typed, Key(terms.number(0), 1)
    if not inspection.rows:
        return _with_code(cases, _ACTION, policy.decider.term, reader)
    labels: list[str] = []
    if policy.batch_limits.per:
        texts = inspection.texts[column_name(GROUP)]
        codes, labels = reader.labels[column_name(GROUP)].codes(texts)
        cases, group = with_codes(cases, column_name(GROUP), texts, codes), Key(GROUP, len(labels))
    with ExitStack() as cleanup:
        # The constant is for a rule that reads no column.
        table = keep(cleanup, cases.select(*reader.keys, sql.lit(0).alias("present")), inspection.rows)
        pool = Pool(table, group, terms.number(1), None, whole=True)
        contests = Contests(pool, policy)
    for caveat in contests.caveats(policy, labels):
        warnings.warn(caveat.message, stacklevel=5)
    # The cutoffs go to rows that are computed anew, and would miss the capacity if those were others.
    table.read_again()
    cases = _with_code(_with_code(cases, _CODE, contests.key.term, reader), _CONTEST, _contest_of(contests))
    # Outside an open contest, either all of its cases fit or none does.
    cases = _with_code(cases, _REACHED, terms.lookup(_CONTEST, np.append(1, contests.sizes)))
    cases = _with_code(cases, _SPENT, _by_contest(contests.asked))
    if contests.tied:
        # Only cases that tie for a last place are shuffled and sorted.
        cases = _with_code(cases, _OPEN, _by_contest(contests.is_open))
        cases = _with_code(cases, _SPEND, contests.spend)
        is_open = sql.col(column_name(_OPEN)) > 0
        digest = sql.xxhash64(*(sql.col(name).cast("string") for name in by_position(frame).columns))
        in_turn = Window.partitionBy(column_name(_CONTEST)).orderBy(*order, digest)
        so_far = in_turn.rowsBetween(Window.unboundedPreceding, Window.currentRow)
        running = {
            column_name(_REACHED): sql.count("*").over(so_far),
            column_name(_SPENT): sql.sum(column_name(_SPEND)).over(so_far),
        }
        cases = cases.where(~is_open).unionByName(cases.where(is_open).withColumns(running))
    return _with_code(cases, _ACTION, _action_of(contests))


def _tie_order(frame: DataFrame, reader: SparkReader, tie_break: str) -> list[Expression]:
    """Return the expressions to sort tied cases by, and make the reader refuse a missing value in that column.

    Text is ordered as numbers if the whole column is numbers.
    """
    column = Labels(frame, Column(tie_break, "id", Arg.TIE_BREAK), NAME, None)
    reader.refuse(column.value.isNull(), f"{column.subject} has a missing value.")
    if not column.is_text:
        return [column.given]
    texts = by_position(frame).select(column.value.alias("text")).dropna()
    if texts.where("try_cast(text AS DOUBLE) IS NULL").isEmpty():
        reader.typed = reader.typed.withColumn("tie", column.value)
        return [sql.expr(f"try_cast(tie AS {kind})") for kind in ("DOUBLE", "DECIMAL(38, 0)")]
    first = pl.Series([text for (text,) in texts.take(FIRST_ROWS)])
    if would_sort_wrongly(first):
        raise StakesError(f"{column.subject} holds text such as {quoted(first[0])}, which sorts wrongly. Cast it.")
    return [column.value]


def _contest_of(contests: Contests) -> Term:
    """Return the per-case formula for the number of a case's contest, counting from 1, or 0 if it is in none.

    A contest is a set of cases that rank equally for a limited action.
    """
    name = contests.group * (contests.key.size or 1) + terms.apply("whole", _CODE / contests.action_count)
    number = terms.step(name, contests.names, np.arange(len(contests.names) + 1))
    return terms.where(contests.action_count <= _CODE, number, 0)


def _action_of(contests: Contests) -> Term:
    """Return the per-case formula for the index of a case's final action, once ties for a limit are settled.

    A tied case gets a limited action if its position and the running spending among the cases that it ties with are
    within what they were allotted. Otherwise it gets its next best action.
    """
    action = _CODE - terms.apply("whole", _CODE / contests.action_count) * contests.action_count
    has_money = _by_contest(contests.money) >= _SPENT
    for limited, ends in zip(contests.limited.tolist()[::-1], contests.ends.T[::-1], strict=True):
        action = terms.where((_by_contest(ends) >= _REACHED) & has_money, limited, action)
    return action


def _by_contest(values: Array) -> Term:
    """Return the per-case formula that gives the entry of `values` for a case's contest, or 0 if it is in none.

    A contest is a set of cases that rank equally for a limited action, and `values` has an entry for each.
    """
    return terms.lookup(_CONTEST, np.append(0, values))
