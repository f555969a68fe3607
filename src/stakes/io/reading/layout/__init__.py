"""This package tells a report's titles, totals and remarks from its cases."""
