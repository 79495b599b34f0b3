"""Measure the verifier on labelled signatures, and set thresholds from them."""
