"""The memo as a workbook whose figures are live formulas on the costs."""
