"""Paragraphs and tables, and how a terminal and a notebook lay them out."""
