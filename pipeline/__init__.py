"""The job, its stores and its commands."""
