"""The one reader of files and frames: `reader` streams cases, and `small` reads counts and cost sheets."""
