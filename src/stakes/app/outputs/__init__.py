"""This package shows what comes of a job: the answer, its charts, a pinned scenario and the files to download."""
