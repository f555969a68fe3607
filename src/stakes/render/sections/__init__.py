"""The sections of text and tables that follow the answer."""
