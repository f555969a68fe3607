"""From sums of cases to money."""
