"""The `leaklab` command."""
