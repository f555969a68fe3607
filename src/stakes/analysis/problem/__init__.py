"""What every step of an evaluation shares."""
