"""Each option is declared once in this package, for Python, the command and the app.

The command builds itself from these at start-up, so they import nothing that is slow.
"""
