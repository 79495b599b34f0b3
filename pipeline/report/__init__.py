"""Self-contained, printable pages: a run, a range of dates, one document or one pair."""
