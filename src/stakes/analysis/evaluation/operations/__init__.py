"""Findings about running a rule: capacity, the team, knock-outs, deciding on arrival and unseen outcomes."""
