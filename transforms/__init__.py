"""The stages of the job."""
