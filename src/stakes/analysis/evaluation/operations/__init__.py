"""This package gives the findings about running a rule: capacity, staff, knock-outs, real time and unseen outcomes."""
