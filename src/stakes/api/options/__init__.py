"""Options, each declared once for Python, the command and any other front end.

The command builds itself from these at start-up, so they import nothing that is slow.
"""
