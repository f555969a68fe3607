"""This package looks for signs that the cases mislead, such as leaks, late or unseen outcomes, and repeated rows."""
