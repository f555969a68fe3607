"""Judging the policies side by side, and putting the findings together."""
