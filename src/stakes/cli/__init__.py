"""The `stakes` command."""
