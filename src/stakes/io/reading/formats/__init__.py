"""This package has the reader of each file format, and of frames."""
