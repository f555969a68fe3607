"""Writing a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from stakes.core.errors import StakesError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` if the block succeeds and is removed if it does not."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise StakesError(f"Cannot write {path}: it is not an ordinary file.")
    draft = target.with_name(f".{target.name[:100]}.{token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise StakesError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)
