"""This package finds the room that constraints leave, and the prices at which a rule keeps them on average."""
