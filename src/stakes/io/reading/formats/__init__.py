"""The reader of each file format, and of frames."""
