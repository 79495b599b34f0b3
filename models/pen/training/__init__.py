"""Fit the weights of the pen matchers."""
