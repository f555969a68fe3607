"""This package turns findings into text, JSON, the memo's page, workbooks and charts. It imports no analysis."""
