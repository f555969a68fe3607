"""The libraries of the extra `formats`."""

from importlib import import_module
from typing import Any

from stakes.core.errors import StakesError
from stakes.io.reading.origin import Origin


def optional_module(name: str, origin: Origin) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise StakesError(
            f'{origin.name} is {origin.format}, which is read through {name}: pip install "stakes[formats]".'
        ) from error
