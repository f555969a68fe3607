"""The analysis and the code that renders its findings must agree on these sizes."""

# A figure in a report must rest on at least this many cases, so that no single case can be read off it.
HIDDEN_AMONG = 5
# The answer lists the thresholds of at most this many segments.
MOST_SEGMENTS = 12
