"""Adding decisions to the cases, in a frame or in a file."""

from stakes.deploy.applying.columns import added_columns
from stakes.deploy.applying.files import apply_to_file
from stakes.deploy.applying.frames import decide_frame

__all__ = ["added_columns", "apply_to_file", "decide_frame"]
