"""This package has the names, periods and scale of money that every output shares."""
