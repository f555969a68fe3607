"""`stakes evaluate`."""

from typing import Any

import click

from stakes.cli.options import (
    cost_options,
    file_options,
    flag,
    json_option,
    once,
    range_option,
    repeated,
    report_option,
    require_costs,
    take_costs,
)
from stakes.cli.output import deliver, tell
from stakes.core.errors import StakesError, listing


@click.command(short_help="From labelled cases: the rule to use, what it saves, and how sure that is.")
@click.argument("cases")
@once("--actual", metavar="COL", help="The actual outcome.")
@once("--positive", metavar="LABEL", help="The outcome that scores point to. Optional for 0/1, true/false, yes/no.")
@repeated("--score", metavar="COL", help="One model's scores.")
@repeated("--lower-is-positive", metavar="COL", help="A score, such as a scorecard's, where low means positive.")
@repeated("--probabilities", metavar="TEMPLATE", help="One model with a column for each outcome, such as 'p_{}'.")
@repeated("--decision", metavar="COL", help="Decisions already made: action names or outcome labels.")
@repeated("--policy", metavar="FILE", help="A saved policy, costed again and checked against its promise.")
@repeated("--threshold", metavar="T", help="Also cost this threshold.")
@once("--predicted", metavar="COL", help="--score is the probability of the class in COL, as PyCaret writes it.")
@once("--outcomes", metavar="FILE", help="Take the columns that CASES lacks from this file.")
@once("--on", metavar="COL", help="The key that joins --outcomes to CASES, or position for row by row.")
@once("--where", metavar="CONDITION", help="Use only these rows, such as \"year >= 2025 and region != 'north'\".")
@cost_options
@repeated("--known-after", metavar="COL", help="A cost column that is known only after the outcome.")
@repeated("--trust", metavar="COL", help="Vouch for a column that looks wrong, and use it as it stands.")
@once("--split", metavar="COL", help="Tune on the rows marked train, and judge on the rest.")
@once("--train", metavar="VALUE", help="The mark of the tuning rows in --split, if not train or training.")
@once("--test", metavar="FILE", help="Tune on CASES, and judge on this file.")
@once("--test-sheet", metavar="NAME", help="Judge on this worksheet: of --test, or else of CASES.")
@once("--test-range", metavar="CELLS", help="Judge on this part of a sheet: of --test, or else of CASES.")
@flag("--in-sample", help="Judge on the tuning rows. The default is 5-fold cross-validation.")
@once("--weight", metavar="COL", help="Sampling weights.")
@once("--frequency", metavar="COL", help="How many cases each row stands for.")
@once("--cluster", metavar="COL", help="Rows that belong together, such as one customer's.")
@once("--prevalence", metavar="P", help="Reweight to this share of positives.")
@once("--scored-at", metavar="Q", help="The share of positives that the probabilities assume, if not the file's.")
@repeated("--capacity", metavar="[ACTION=]N", help="At most N, or a share such as 5%, of that action.")
@once("--per", metavar="COL", help="The capacity is for each value of this column.")
@repeated("--overtime", metavar="[ACTION=]X", help="Allow cases past the capacity, at X more each.")
@once("--min-sensitivity", metavar="P", help="Keep sensitivity at or above P.")
@once("--min-specificity", metavar="P", help="Keep specificity at or above P.")
@once("--min-precision", metavar="P", help="Keep precision at or above P.")
@once("--calibrate", metavar="METHOD", help="Always show the calibrated rule: auto, isotonic or sigmoid.")
@once("--current", metavar="NAME", help="Today's policy: savings and swaps are also given against it.")
@once("--by", metavar="COL", help="Break the policies down by segment. For dates, also COL:week or COL:month.")
@repeated("--vary", metavar="NAME", help="Who wins as a cost, a parameter or prevalence moves; two for a map.")
@flag("--retune", help="With --vary, tune the rules again at each value.")
@once("--volume", metavar="N", help="Project each policy to N cases.")
@once("--seed", metavar="N", type=int, help="Changes the folds and the random draws (default 0).")
@flag("--drop-missing", help="Drop and count the rows that lack a needed value.")
@file_options
@range_option
@once("--date-order", metavar="ORDER", help="How to read 01/02/2026: dmy or mdy.")
@repeated("--show", metavar="TABLE", help="Also print each model's cutoffs, decision-curve or cost-curve.")
@once("--save", metavar="FILE", help="Write the best policy, for `apply` and `sql`.")
@once("--choose", metavar="NAME", help="With --save, write this policy instead.")
@report_option
@json_option
def evaluate(
    cases: str, show: tuple[str, ...], save: str | None, report: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Find the cheapest rule for labelled cases with scores.

    CASES is CSV, TSV, Parquet, JSON Lines or xlsx, or - for standard input.

    \b
    Examples:
      stakes evaluate loans.csv --actual outcome --positive bad \\
          --score logistic --score forest --split split --fp 1 --fn 5
      stakes evaluate claims.csv --actual fraud --score risk \\
          --tp 25 --fp 25 --fn '0.6 * amount' --capacity 200 --per day \\
          --save policy.json --report memo.html
      stakes evaluate later.csv --policy policy.json --by month
    """
    from stakes.api.from_cases import evaluated
    from stakes.io.outputs import check_outputs
    from stakes.render.operations import MODEL_TABLES

    if options["choose"] is not None and save is None:
        raise StakesError("--choose names the policy that --save writes, so it has no effect without --save.")
    if set(show) - set(MODEL_TABLES):
        raise StakesError(f"--show takes {listing(MODEL_TABLES)}.")
    check_outputs(report, save, [cases, options["test"], options["outcomes"], options["costs"], *options["policy"]])
    costs = take_costs(options) if options["policy"] else require_costs(options)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    result = evaluated(cases, costs, given, hashed=bool(report))
    if empty := [name for name in show if not any(MODEL_TABLES[name](result, model) for model in result.models)]:
        raise StakesError(f"--show {empty[0]} needs a score for two outcomes; a decision curve needs a probability.")
    if save is not None:
        result.policy.save(save)
    deliver(result, as_json, report, show)
    if save is not None:
        tell(f"Saved {result.policy.name} to {save}.")
