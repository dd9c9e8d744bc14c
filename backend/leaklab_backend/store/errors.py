"""Refusals that have an HTTP status of their own."""

from leaklab.errors import BadInput


class Conflict(BadInput):
    """The request is well formed, but what is stored does not allow it."""


class NotFound(BadInput):
    pass


class Forbidden(BadInput):
    """The token is valid, but may not do this."""
