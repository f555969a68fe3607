"""How much of a figure may be chance."""
