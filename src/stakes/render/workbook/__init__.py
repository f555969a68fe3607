"""This package writes the memo as a workbook whose figures are live formulas on the costs."""
