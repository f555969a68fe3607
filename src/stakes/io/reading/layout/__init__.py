"""Telling a report's titles, totals and remarks from its cases."""
