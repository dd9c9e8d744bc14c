"""Where a platform's PostgreSQL and Redis are."""

import os
from dataclasses import dataclass

from leaklab.errors import BadInput

DATABASE_URL = "LEAKLAB_DATABASE_URL"
REDIS_URL = "LEAKLAB_REDIS_URL"


@dataclass(frozen=True, repr=False)  # The addresses hold passwords.
class Settings:
    database_url: str
    redis_url: str
    lease_seconds: float = 30
    most_attempts: int = 3

    @classmethod
    def from_environment(cls) -> "Settings":
        if missing := [name for name in (DATABASE_URL, REDIS_URL) if not os.environ.get(name)]:
            raise BadInput(f"set {' and '.join(missing)}, or start a platform with `leaklab up`")
        try:
            lease = float(os.environ.get("LEAKLAB_LEASE_SECONDS", cls.lease_seconds))
        except ValueError as error:
            raise BadInput("LEAKLAB_LEASE_SECONDS is not a number") from error
        return cls(os.environ[DATABASE_URL], os.environ[REDIS_URL], lease)
