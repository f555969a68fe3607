"""What can be said of cutoffs without costs, in terms of the number of false alarms that a miss is worth."""
