"""Tables written a frame at a time."""
