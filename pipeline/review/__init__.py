"""The review queue: a local web application over the audit tables, and the exports of what clerks decided."""
