"""These tolerances say how near two floats must be to count as equal. Each allows for rounding, never for sampling."""

# Two actions' expected costs for one case, relative to their size: 0.7 x 18 and 0.3 x 42 differ only by rounding.
EXPECTED_COSTS = 1e-12
# Two thresholds' costs on the tuning rows, relative to the sum of the sizes of all that they are made of.
THRESHOLD_COSTS = 1e-13
# Two policies' totals, relative to the smaller. Totals from counts are exact, and need none.
POLICY_TOTALS = 1e-12
# A rate and its floor.
RATES = 1e-12
# A running sum of weights and the places that it is to fill, relative to the places.
FILLING_PLACES = 1e-11
# The cases that got an action and its places, relative to the places. Shares of tied places add rounding of their own.
PLACES_USED = 1e-9
# Gains and shares in the solution of the linear programme, which HiGHS gives to 1e-10.
LINEAR_PROGRAMME = 1e-9
# The prevalences of two confusion tables.
PREVALENCES = 1e-9
# The variance of a difference in AUC and zero, relative to that of one AUC: such models rank alike.
RANKINGS = 1e-12

# Divisors are raised to at least this, so that 0 / 0 gives 0.
TINY = 1e-300
# No price can separate two cases whose gains are this near, relative to their size.
PRICES = 1e-8

# A case that spends nothing is taken to spend this much, when its gain is divided by its spending.
NO_SPENDING = 1e-12
