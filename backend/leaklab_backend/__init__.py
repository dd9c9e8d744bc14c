"""The store, the queue and the REST API."""
