"""Who gets a place when an action is limited."""
