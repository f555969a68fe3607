"""Terms as SQL for each database."""
