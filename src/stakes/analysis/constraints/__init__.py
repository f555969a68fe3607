"""The one solver for constraints: what room they leave, and the prices at which a rule keeps them."""
