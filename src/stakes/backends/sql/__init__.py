"""This package writes terms and conditions as SQL, for each supported database."""
