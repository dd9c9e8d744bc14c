"""PostgreSQL, which is the platform's only truth."""
