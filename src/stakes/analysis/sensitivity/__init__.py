"""This package works out what other costs would change: break-even points, leeway and regret."""
