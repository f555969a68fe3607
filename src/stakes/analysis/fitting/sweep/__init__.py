"""The cheapest threshold of one array of scores, without ordering the cases."""
