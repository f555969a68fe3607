"""This package decides what the decision memo says in any format, and makes the page that shows it."""
