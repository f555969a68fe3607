"""Results as text, pages, workbooks, charts and SQL."""
