"""This package defines paragraphs and tables, and lays them out for a terminal and a notebook."""
