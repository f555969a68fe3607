"""Signs that the cases are not the evidence that they seem to be."""
