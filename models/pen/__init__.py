"""Verification of signatures captured on a pad."""
