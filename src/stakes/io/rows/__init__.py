"""Which rows are the cases, and what they take from elsewhere: `--where`, `--outcomes` and `--predicted`."""
