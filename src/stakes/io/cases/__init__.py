"""What labelled cases must hold, and how they are dealt into folds, whichever engine loads them."""
