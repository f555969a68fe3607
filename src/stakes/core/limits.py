"""Input that is larger than these sizes is refused. The manual lists them."""

from stakes.core.errors import StakesError

EXPRESSION_CHARACTERS = 2_000
EXPRESSION_DEPTH = 40
COSTS_FILE_BYTES = 1 << 20
POLICY_FILE_BYTES = 4 << 20
WORKBOOK_UNPACKED_BYTES = 1 << 30
CLASSES = 50
ACTIONS = 50
MODELS = 20
POLICIES = 100
COUNTED_POLICIES = 2_000  # policies that are given to `compare` as counts
PARAMETERS = 100
PER_CASE_TERMS = 24
SEGMENTS = 1_000
SEGMENT_COLUMNS = 10
MAPPED_LABELS = 1_000
SUMMARY_ROWS = 200_000
BANDS = 200
DAYS = 100_000
PERIODS = 1_000
KNOCK_OUTS = 30
ACTIONS_WITH_A_PURCHASE = 6  # The worth of a second score has a term for every three actions.
CAPACITY_LIMITS = 12
CAPACITY_GROUPS = 100_000
CLUSTERS = 2_000_000
JOINED_ROWS = 5_000_000
SPARK_CONDITION_VALUES = 100_000
MAGNITUDE = 1e50  # the largest absolute value of any number


def check_limit(size: float, limit: float, what: str) -> None:
    """Raise if `size` is over `limit`. `what` is the plural noun for the message, as in "Too many models"."""
    if size > limit:
        raise StakesError(f"Too many {what}: {size:,}, and the limit is {limit:,}.")
