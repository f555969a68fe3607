"""This package says what labelled cases must hold and how they are dealt into folds, whichever engine loads them."""
