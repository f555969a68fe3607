"""What the user brings and types, as boxes to show and as a job to run."""
