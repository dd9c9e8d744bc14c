"""A worker in a lab: what it offers, and how it serves queued runs."""
