"""The number by which a drive knows a file, where it can be relied on."""

import os


def inode(file: str | os.PathLike[str] | int) -> int:
    """0 if the drive has none. Some network and cloud drives on Windows give 0, and others a new one at each call."""
    number = os.stat(file).st_ino
    return number if number == os.stat(file).st_ino else 0
