"""Sizes that the analysis and what renders its findings must agree on."""

# The fewest cases behind any figure that goes into a report, so that no single case can be read off it.
HIDDEN_AMONG = 5
# The answer lists the cuts of this many segments.
MOST_SEGMENTS = 12
