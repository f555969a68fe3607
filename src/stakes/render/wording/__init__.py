"""The names, periods and money scale that every output shares."""
