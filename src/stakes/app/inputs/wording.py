"""What the page calls the options, and where it folds them away. One that is not named here is offered all the same."""

import re

from stakes.api.options.declaration import Option

CASE_FOLDS = {
    "How the file is read": ("sheet", "range", "drop_missing", "decimal", "date_order", "separator", "encoding"),
    "Which rows and columns": ("where", "outcomes", "on", "probabilities", "predicted", "known_after", "trust"),
}
STAKE_FOLDS = {
    "Capacity, budget and staff": ("capacity", "per", "overtime", "budget", "spend", "staff", "realtime"),
    "Targets": (
        *("min_share", "max_share", "max_positive_rate"),
        *("min_sensitivity", "min_specificity", "min_precision", "assure"),
    ),
    "Knock-outs": ("force",),
    "Today's policy": ("decision", "threshold", "policy", "current", "unobserved"),
    "Segments": ("by", "tune_by"),
    "How the rule is judged": (
        *("split", "train", "test_from", "test", "test_sheet", "test_range", "in_sample"),
        *("calibrate", "seed"),
    ),
    "How the cases were sampled": ("prevalence", "scored_at", "weight", "frequency", "cluster"),
    "Break-even and volume": ("vary", "retune", "volume"),
}

_LABELS = {
    "actual": "What really happened",
    "assure": "Chance that targets hold",
    "by": "Break down by",
    "by_eye": "Cutoff",
    "calibrate": "Calibration",
    "choose": "Rule to use",
    "cluster": "Rows that belong together",
    "cost_column": "Name of the cost column",
    "costs": "The table of stakes",
    "counts_rows": "Rows of the matrix",
    "current": "Today's policy is",
    "decimal": "Decimal mark",
    "decision": "Decisions already made",
    "decision_column": "Name of the decision column",
    "dialect": "Database",
    "drop_missing": "Skip incomplete rows",
    "exact_names": "Keep the case of column names",
    "fn": "Cost of a miss",
    "force": "Knock-out",
    "fp": "Cost of a false alarm",
    "frequency": "Cases in each row",
    "in_sample": "Judge on the tuning rows",
    "known_after": "Known only afterwards",
    "lower_is_positive": "Lower means more likely",
    "max_positive_rate": "Highest bad rate",
    "max_share": "Largest share of cases",
    "min_precision": "Lowest precision",
    "min_sensitivity": "Lowest sensitivity",
    "min_share": "Smallest share of cases",
    "min_specificity": "Lowest specificity",
    "on": "Join on",
    "outcomes": "File of outcomes",
    "per": "Limit is for each",
    "policy": "Saved policy",
    "positive": "Positive outcome",
    "predicted": "Predicted class",
    "prevalence": "Share of positives in real life",
    "probabilities": "A probability for each outcome",
    "range": "Cells",
    "realtime": "Decide as cases arrive",
    "retune": "Tune again at each value",
    "rows": "Rows of the costs",
    "score": "Scores",
    "scored_at": "Share that the scores assume",
    "set_aside": "Set aside rows that cannot be decided",
    "spend": "What a case spends",
    "split": "Column of train and test",
    "test": "File of test cases",
    "test_from": "Judge from a date",
    "test_range": "Cells of test cases",
    "test_sheet": "Sheet of test cases",
    "threshold": "Cutoffs to compare",
    "tie_break": "Break ties by",
    "train": "Mark of the tuning rows",
    "trust": "Vouch for a column",
    "tune_by": "A rule for each",
    "type": "Kind of a column in the database",
    "unobserved": "No outcome is seen after",
    "vary": "Find the break-even of",
    "weight": "Weights",
    "where": "Only rows where",
}

# In place of a declared line of help that speaks of the command's syntax, or says no more than the label.
_HINTS = {
    "assure": "Such as 90%. A margin is left, so that they hold on new cases.",
    "budget": "The most that may be spent, on all the actions that spend.",
    "by": "Shows the same rules by segment or period.",
    "calibrate": "How scores are corrected against the outcomes.",
    "capacity": "At most this many cases, or a share such as 5%. Leave one action without a limit.",
    "cost_column": "",
    "current": "Savings are then stated against it.",
    "date_order": "How to read 01/02/2026.",
    "decimal": "",
    "decision": "A column of actions' names, or of predicted outcomes.",
    "decision_column": "",
    "drop_missing": "The answer says how many lacked a needed value.",
    "force": "They come before the score, and the first that holds decides.",
    "in_sample": "This flatters the rule. The default is 5-fold cross-validation.",
    "max_positive_rate": "The share of positives among the cases that get the action, such as 3%.",
    "max_share": "Such as 10%.",
    "min_precision": "The share of flagged cases that are positive.",
    "min_sensitivity": "The share of positives that are caught, such as 80%.",
    "min_share": "Such as an approval rate of 70%.",
    "min_specificity": "The share of negatives that are passed.",
    "on": "The key that both files hold.",
    "overtime": "What each case past the capacity costs extra. Blank allows none.",
    "per": "Such as each day, for a capacity, a budget or staff. Blank means the cases as a whole.",
    "predicted": "If the score is the probability of the class in this column, as PyCaret writes it.",
    "prevalence": "Such as 2%. The cases are reweighted to it.",
    "probabilities": "The columns' names, with {} in place of the outcome: p_{}.",
    "retune": "",
    "sheet": "",
    "spend": "For each action that draws on the budget: a number or a formula, such as amount.",
    "staff": "Finds the cheapest team.",
    "test_from": "Earlier rows tune the rule.",
    "threshold": "Such as the one in use. Each is costed for every score.",
    "train": "If that is not train or training.",
    "trust": "One that was questioned, to be used as it stands.",
    "unobserved": "Cases that got this action under today's policy have no outcome, as with declined loans.",
    "vary": "Shows who wins as it moves. Pick two for a map.",
    "where": "Such as: year >= 2025 and region != 'north'",
    "volume": "State the money for this many cases.",
}
_STAND_INS = {"COL": "this column", "CASES": "the file of cases", "ACTION": "this action"}

# What the page takes where a message offers an option that it lacks.
IN_PLACE_OF = {"counts": "a table under the headings model, sensitivity and specificity"}


def label_of(keyword: str) -> str:
    return _LABELS.get(keyword, keyword.replace("_", " ").capitalize())


def hint_of(keyword: str, option: Option) -> str:
    declared = re.sub(rf"\b({'|'.join(_STAND_INS)})\b", lambda word: _STAND_INS[word[0]], option.help)
    return _HINTS.get(keyword, declared)
