"""This package turns what the user uploads and types into boxes to show and a job to run."""
