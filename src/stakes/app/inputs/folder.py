"""Uploaded files are kept in the working directory, which is a temporary one.

There they go by their own names, so errors, reports and the command to reproduce call them what the user does.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from stakes.app.inputs.form import Form
from stakes.io.reading.source.origin import inode

UPLOAD_BYTES = 500_000_000
_LONGEST_NAME = 200  # bytes

# A file's inode, size and time of last change, or None if it cannot be found.
Stamp = tuple[int, int, int] | None


def safe_name(name: str) -> str:
    """Return an upload's name cleaned to name just one file: never a path, a pattern, an option or standard input."""
    name = re.split(r"[\\/]", name)[-1]
    name = "".join(letter if letter.isprintable() and letter not in ':*?"<>|' else "_" for letter in name)
    return name.encode()[-_LONGEST_NAME:].decode(errors="ignore").lstrip("~-. ").rstrip(". ") or "file"


def keep(form: Form, box: str, name: str, draft: Path) -> None:
    """Move the temporary file `draft` into the working directory as `name`, and make it the file of the form's `box`.

    The box's old upload is deleted. If another box has a file of that name, this one goes in a numbered folder.
    """
    name, others = safe_name(name), {path.casefold() for key, path in form.files.items() if key != box}
    taken = others | {path.partition("/")[0] for path in others}
    places = (f"{number}/{name}" for number in count(2) if str(number) not in others)
    path = name if name.casefold() not in taken else next(x for x in places if x.casefold() not in taken)
    discard(form, [box])
    Path(path).parent.mkdir(exist_ok=True)
    draft.replace(path)
    form.files[box] = path


def write(form: Form, box: str, name: str, content: bytes) -> None:
    """Save `content` as a file called `name`, and make it the file of the form's `box`.

    If the box's file has that name and content already, leave it, so that it does not look changed.
    """
    old = form.files.get(box)
    if old is None or Path(old).name != safe_name(name) or Path(old).read_bytes() != content:
        (draft := Path(".draft")).write_bytes(content)
        keep(form, box, name, draft)


def discard(form: Form, boxes: Collection[str]) -> None:
    """Remove the files of these boxes from the form, and delete them.

    The file that the command named, which has an absolute path, is the user's own and is not deleted.
    """
    for path in (form.files.pop(box) for box in list(boxes) if box in form.files):
        if not os.path.isabs(path):
            with suppress(OSError):  # Windows keeps a file that is being read. It goes with the folder.
                os.unlink(path)
                os.rmdir(os.path.dirname(path))


def stamp(path: str) -> Stamp:
    """Return a fingerprint that differs once the file has changed, or None if there is no such file."""
    with suppress(OSError):
        status = os.stat(path)
        return inode(path), status.st_size, status.st_mtime_ns
    return None
