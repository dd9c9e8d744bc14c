"""Host benchmarks of the Ghost Thread library: `python -m benchmarks.ghost_thread.NAME`."""
