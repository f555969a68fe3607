"""The findings of `monitor` as text, tables, charts and a page."""
