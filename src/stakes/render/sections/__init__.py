"""This package makes the sections of text and tables that follow the answer."""
