"""This module writes a file so that it is either whole or untouched, and several so that all are replaced or none."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from secrets import token_hex

from stakes.core.errors import StakesError


class _Output:
    """An output is a file to be replaced, with its draft and the copy from which it can be put back."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Choose two hidden names beside `path`: for the draft of the new file, and for a backup of the old one.

        Nothing is written yet.
        """
        self._path, self.target = path, Path(path).resolve()
        stem = f".{self.target.name[:100]}.{token_hex(4)}"
        self.draft, self._copy = self.target.with_name(f"{stem}.part"), self.target.with_name(f"{stem}.old")

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        """Turn an OSError inside the block into an error that names the file."""
        try:
            yield
        except OSError as error:
            raise StakesError(f"Cannot write {self._path}: {error.strerror or error}.") from None

    def keep_copy(self) -> None:
        """Copy the existing file, if there is one, so that `put_back` can restore it."""
        with self.explaining_failure(), suppress(FileNotFoundError):
            shutil.copyfile(self.target, self._copy)
        with suppress(OSError):  # Some network drives do not let a file's times be set.
            shutil.copystat(self.target, self._copy)

    def replace(self) -> None:
        """Move the draft into the file's place."""
        with self.explaining_failure():
            self.draft.replace(self.target)

    def put_back(self) -> None:
        """Undo `replace`, if it happened: restore the old file, or remove the new one if there was none before."""
        with self.explaining_failure():
            if self.draft.exists():  # It was never replaced.
                return
            if self._copy.exists():
                self._copy.replace(self.target)
            else:
                self.target.unlink(missing_ok=True)

    def tidy(self) -> None:
        """Delete the temporary draft and the backup of the old file, if they are still there."""
        for path in (self.draft, self._copy):
            with suppress(OSError):  # That must not hide why the writing failed.
                path.unlink()


# The finished drafts of the current `together` block, or None outside one.
_waiting: ContextVar[list[_Output] | None] = ContextVar("waiting", default=None)


@contextmanager
def together() -> Iterator[None]:
    """Hold back the files that `replacing` writes in the block, and at its end put all of them in place, or none."""
    outputs: list[_Output] = []
    token = _waiting.set(outputs)
    try:
        yield
        _replace_all(outputs)
    finally:
        _waiting.reset(token)
        for output in outputs:
            output.tidy()


def _replace_all(outputs: list[_Output]) -> None:
    """Move every draft into place, and restore the old files if one cannot be.

    Even a whole draft may fail to move, as when Windows has the old file open in Excel.
    """
    with ExitStack() as undo:
        if len(outputs) > 1:
            for output in outputs:
                output.keep_copy()
                undo.callback(output.put_back)
        for output in outputs:
            output.replace()
        undo.pop_all()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` if the block succeeds and is removed if it does not."""
    output, waiting = _Output(path), _waiting.get()
    if output.target.exists() and not output.target.is_file():
        raise StakesError(f"Cannot write {path}: it is not an ordinary file.")
    with ExitStack() as cleaning:
        cleaning.callback(output.tidy)
        with output.explaining_failure():
            output.draft.touch(exist_ok=False)
            if output.target.exists():
                shutil.copymode(output.target, output.draft)
            yield output.draft
        if waiting is None:
            output.replace()
        else:
            waiting.append(output)
            cleaning.pop_all()
